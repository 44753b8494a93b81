/** @param {string} id */
function readBlock(id) {
  return JSON.parse(byId(id).textContent ?? "");
}

/** @type {Kernel} */
const kernel = readBlock("kernel");
const passChoice = /** @type {HTMLSelectElement} */ (byId("pass"));
const stageChoice = /** @type {HTMLSelectElement} */ (byId("stage"));
const panes = {
  cpp: new Pane("cpp", "C++", point),
  before: new Pane("before", "IR before", point),
  after: new Pane("after", "IR after", point),
  source: new Pane("source", "", point),
  assembly: new Pane("assembly", "", point),
};

let target = kernel.targets[0];
let chosen = 0; // By a click or a key. It is lit whenever the pointer is on no line.
let lit = 0;

/**
 * @param {number | undefined} number
 * @param {string} language
 * @returns {View}
 */
function viewOf(number, language) {
  /** @type {Listing} */
  const { text, places } = number === undefined ? { text: "", places: [] } : readBlock(`listing-${number}`);
  return { lines: text.split("\n", places.length), places, language };
}

/** @param {number} place */
function describePlace(place) {
  if (place === 0) return "no line";
  const count = kernel.files.length;
  const line = Math.floor(place / count);
  return count === 1 ? `line ${line}` : `${kernel.files[place % count].path.split("/").pop()}:${line}`;
}

/**
 * @param {number} place
 * @param {Pane | null} from
 * @param {boolean} stays
 */
function point(place, from, stays) {
  if (stays) chosen = place;
  if ((place || chosen) === lit && !stays) return;
  lit = place || chosen;
  for (const pane of Object.values(panes)) pane.light(lit, pane !== from && place !== 0);
  showStatus();
}

function showStatus() {
  for (const button of byId("remarks").querySelectorAll("button"))
    button.classList.toggle("lit", lit !== 0 && button.dataset.place === String(lit));
  const counts = [panes.after, panes.source, panes.assembly]
    .filter((pane) => pane.view.lines.length > 0)
    .map((pane) => `${pane.lit.length} of ${pane === panes.after ? "IR" : pane.title}`);
  byId("status").textContent =
    lit === 0 ? "Point at a line to see what it became. Click to keep it lit." : `${describePlace(lit)} became lines: ${counts.join(", ")}`;
}

/** @param {number} share */
function percent(share) {
  return share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** @param {number} place */
function isInLibrary(place) {
  return kernel.libraryFiles.includes(place % kernel.files.length);
}

/**
 * The user's files come before the library's.
 * @returns {View}
 */
function sourceView() {
  /** @type {{text: string, place: number, number?: number, heading?: boolean}[]} */
  const rows = [];
  const order = [...kernel.files.keys()].sort((a, b) => Number(isInLibrary(a)) - Number(isInLibrary(b)));
  order.forEach((file) => {
    const { path, lines } = kernel.files[file];
    lines.forEach(([number, text], index) => {
      if (index === 0) rows.push({ text: JSON.stringify(path).slice(1, -1), place: 0, heading: true });
      else if (number > lines[index - 1][0] + 1) rows.push({ text: "", place: 0 });
      rows.push({ text, place: number * kernel.files.length + file, number });
    });
  });
  const used = new Set(viewOf(target.passes[0]?.before, "").places);
  /** @type {Map<number, Set<string>>} */
  const kinds = new Map();
  for (const { place, kind } of target.remarks) kinds.set(place, (kinds.get(place) ?? new Set()).add(kind));
  const shares = new Map(target.remarks.map(({ place, share }) => [place, share]));
  return {
    lines: rows.map((row) => row.text),
    places: rows.map((row) => (used.has(row.place) ? row.place : 0)),
    language: kernel.files.length === 1 && kernel.files[0].path.endsWith(".kir") ? "kir" : "cpp",
    gutter: rows.reduce((widest, row) => Math.max(widest, String(row.number ?? "").length), 0) + 1,
    decorate(element, index) {
      const { text, place, number, heading } = rows[index];
      if (number !== undefined) element.dataset.label = String(number);
      if (place !== 0 && kinds.has(place))
        element.dataset.remarks = `${percent(shares.get(place) ?? 0)} ${[...(kinds.get(place) ?? [])].join(", ")}`;
      if (!heading) return;
      element.classList.add("heading");
      element.textContent = text;
    },
  };
}

/**
 * Marks the lines that the other view lacks. Each pass numbers values anew, so those numbers are left out.
 * @param {View} view
 * @param {View} other
 * @param {string} mark
 * @returns {View}
 */
function compared(view, other, mark) {
  /** @param {View} of */
  const keys = (of) => of.lines.map((line, index) => of.places[index] + line.trimStart().replace(/%\d+/g, ""));
  /** @type {Map<string, number>} */
  const spare = new Map();
  for (const key of keys(other)) spare.set(key, (spare.get(key) ?? 0) + 1);
  const marked = keys(view).map((key) => {
    const left = spare.get(key) ?? 0;
    spare.set(key, left - 1);
    return left <= 0;
  });
  return { ...view, gutter: 1, decorate: (row, index) => void (row.dataset.label = marked[index] ? mark : "") };
}

function showPass() {
  /** @type {Pass | undefined} */
  const pass = target.passes[passChoice.selectedIndex];
  const [before, after] = [viewOf(pass?.before, "kir"), viewOf(pass?.after, "kir")];
  byId("pass-name").textContent = pass?.name ?? "";
  panes.before.show(compared(before, after, "−"));
  panes.after.show(compared(after, before, "+"));
  showStatus();
}

/**
 * @param {Pane} pane
 * @param {Code | undefined} code
 */
function showCode(pane, code) {
  pane.title = code?.title ?? "No code";
  pane.show(viewOf(code?.listing, code?.language ?? ""));
  showStatus();
}

function showFindings() {
  const remarks = document.createDocumentFragment();
  for (const { kind, place, text, share, shareText } of target.remarks) {
    const bar = make("span", "share", percent(share));
    bar.style.setProperty("--share", `${100 * share}%`);
    bar.title = shareText;
    const button = make("button", "", bar, " ", make("span", "where", describePlace(place)), " ", make("span", "kind", kind), " ", text);
    button.dataset.place = String(place);
    button.tabIndex = remarks.childElementCount === 0 ? 0 : -1;
    for (const event of ["focus", "click"]) button.addEventListener(event, () => point(place, null, true));
    remarks.append(make("li", "", button));
  }
  byId("remarks").replaceChildren(target.remarks.length > 0 ? remarks : make("li", "", "None for this target."));
  if (target.dropped > 0) byId("remarks").append(make("li", "dropped", `--all shows ${target.dropped} more, which cost less.`));
  byId("ranked-by").textContent = byId("ranked-by").title = target.rankedBy;
  byId("resources-by").textContent = target.resources.length > 0 ? `for ${target.processor}, by ${target.resourcesBy}` : "";
  byId("resources").replaceChildren(...target.resources.flatMap(({ name, value }) => [make("dt", "", name), make("dd", "", value)]));
  byId("gaps").replaceChildren(...target.gaps.map((gap) => make("p", "", gap)));
}

/** @param {number} index */
function showTarget(index) {
  target = kernel.targets[index];
  byId("targets").querySelectorAll("button").forEach((button, own) => {
    button.setAttribute("aria-checked", String(own === index));
    button.tabIndex = own === index ? 0 : -1;
  });
  showFindings();
  panes.cpp.show(sourceView());
  const worst = target.remarks.find(({ place }) => place !== 0 && !isInLibrary(place));
  if (worst && lit === 0) panes.cpp.reveal(worst.place);

  const changes = target.passes.map(({ before, after }) => before !== after);
  passChoice.replaceChildren(...target.passes.map(({ name }, own) => new Option(changes[own] ? name : `${name} (no change)`)));
  passChoice.selectedIndex = Math.max(changes.lastIndexOf(true), 0);
  showPass();

  const [source, ...stages] = target.code;
  stageChoice.replaceChildren(...stages.map(({ title }) => new Option(title)));
  byId("assembly").hidden = stages.length === 0;
  showCode(panes.source, source);
  showCode(panes.assembly, stages[0]);
  byId("source-title").textContent = panes.source.title;
}

/**
 * To the next pass that changes something.
 * @param {number} step
 */
function stepPass(step) {
  for (let index = passChoice.selectedIndex + step; index >= 0 && index < target.passes.length; index += step) {
    if (target.passes[index].before === target.passes[index].after) continue;
    passChoice.selectedIndex = index;
    showPass();
    return;
  }
}

/**
 * Moves the focus among a group's buttons, round and round.
 * @param {string} group
 * @param {number} step
 */
function stepFocus(group, step) {
  const buttons = [...byId(group).querySelectorAll("button")];
  const index = buttons.findIndex((button) => button === document.activeElement);
  buttons[(index + step + buttons.length) % buttons.length]?.focus();
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const focus = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || focus instanceof HTMLSelectElement) return;
  const group = focus.closest("#targets, #remarks");
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (group && step) stepFocus(group.id, step);
  else if (/^[1-9]$/.test(event.key) && Number(event.key) <= kernel.targets.length) showTarget(Number(event.key) - 1);
  else if (event.key === "[" || event.key === "]") stepPass(event.key === "]" ? 1 : -1);
  else if (event.key === "r") stepFocus("remarks", 1);
  else if (event.key === "f") (document.querySelector(".enlarged") ?? focus.closest(".pane"))?.classList.toggle("enlarged");
  else if (event.key === "Escape") point(0, null, true);
  else return;
  event.preventDefault();
}

document.title = `${kernel.name} · kiln explain`;
byId("name").textContent = kernel.name;
byId("setting").textContent = kernel.setting;
byId("problems").append(...kernel.files.filter((file) => file.problem).map((file) => make("p", "", file.problem)));
if (kernel.files.length === 0) byId("problems").append(make("p", "", "The kernel names no C++ lines."));
kernel.targets.forEach(({ name }, index) => {
  const button = make("button", "", name);
  button.setAttribute("role", "radio");
  for (const event of ["focus", "click"]) button.addEventListener(event, () => target.name === name || showTarget(index));
  byId("targets").append(button);
});
passChoice.addEventListener("change", showPass);
stageChoice.addEventListener("change", () => showCode(panes.assembly, target.code[stageChoice.selectedIndex + 1]));
document.addEventListener("keydown", handleKey);
showTarget(0);
