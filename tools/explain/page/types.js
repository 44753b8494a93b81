/**
 * A place is a C++ line: its number times the count of files, plus its file's index. 0 is no line.
 * @typedef {{text: string, places: number[]}} Listing
 * @typedef {{path: string, problem: string, lines: [number, string][]}} SourceFile
 * @typedef {{name: string, before: number, after: number}} Pass
 * @typedef {{title: string, language: string, listing: number}} Code
 * @typedef {{kind: string, place: number, text: string, share: number, shareText: string}} Remark
 * @typedef {{name: string, processor: string, passes: Pass[], code: Code[], remarks: Remark[], gaps: string[],
 *            resources: {name: string, value: string}[], resourcesBy: string, rankedBy: string, dropped: number}} Target
 * @typedef {{name: string, setting: string, files: SourceFile[], libraryFiles: number[], targets: Target[]}} Kernel
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * All text enters the page this way, so none of it can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}
