const ROW_HEIGHT = 18;
const CHUNK_ROWS = 64;

/**
 * @typedef {object} View
 * @property {string[]} lines
 * @property {number[]} places
 * @property {string} language
 * @property {number} [gutter] In characters.
 * @property {(row: HTMLElement, index: number) => void} [decorate]
 */

/** A listing. Rows are made and highlighted as they come into view, so its size hardly matters. */
class Pane {
  /**
   * @param {string} id
   * @param {string} title
   * @param {(place: number, from: Pane, stays: boolean) => void} point
   */
  constructor(id, title, point) {
    this.section = byId(id);
    this.title = title;
    this.point = point;
    this.code = make("div", "code");
    this.code.tabIndex = 0;
    this.code.setAttribute("role", "region");
    this.map = make("canvas", "map");
    this.section.append(make("div", "body", this.code, this.map));
    /** @type {View} */
    this.view = { lines: [], places: [], language: "" };
    /** @type {Map<number, HTMLElement>} */
    this.rows = new Map();
    /** @type {number[]} */
    this.lit = [];
    this.place = 0;
    this.cursor = -1;

    new ResizeObserver(() => this.fillVisible()).observe(this.code);
    this.code.addEventListener("scroll", () => this.fillVisible());
    this.code.addEventListener("mousemove", (event) => point(this.view.places[this.rowAt(event)] ?? 0, this, false));
    this.code.addEventListener("mouseleave", () => point(0, this, false));
    this.code.addEventListener("click", (event) => this.moveTo(this.rowAt(event)));
    this.code.addEventListener("keydown", (event) => this.handleKey(event));
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    this.rows.clear();
    this.cursor = -1;
    this.code.setAttribute("aria-label", this.title);
    this.code.style.setProperty("--gutter", `${(view.gutter ?? 0) + 1}ch`);
    const chunks = document.createDocumentFragment();
    for (let first = 0; first < view.lines.length; first += CHUNK_ROWS) {
      const lines = view.lines.slice(first, first + CHUNK_ROWS);
      const chunk = make("div", "chunk", lines.join("\n"));
      chunk.style.height = `${lines.length * ROW_HEIGHT}px`;
      chunks.append(chunk);
    }
    this.code.replaceChildren(chunks);
    this.light(this.place, true);
  }

  /**
   * @param {number} place
   * @param {boolean} reveals Whether to scroll to its lines, if none is in view.
   */
  light(place, reveals) {
    this.place = place;
    this.lit = place === 0 ? [] : this.view.places.flatMap((own, index) => (own === place ? [index] : []));
    for (const [index, row] of this.rows) row.classList.toggle("lit", place !== 0 && this.view.places[index] === place);
    const [top, bottom] = this.visibleRows();
    if (reveals && this.lit.length > 0 && !this.lit.some((index) => index >= top && index < bottom))
      this.code.scrollTop = (this.lit[0] - 3) * ROW_HEIGHT;
    this.fillVisible();
    this.drawMap();
  }

  /**
   * Scrolls to a place's first line, if that is out of view.
   * @param {number} place
   */
  reveal(place) {
    const index = this.view.places.indexOf(place);
    const [top, bottom] = this.visibleRows();
    if (index >= 0 && (index < top || index >= bottom)) this.code.scrollTop = (index - (bottom - top) / 2) * ROW_HEIGHT;
    this.fillVisible();
  }

  /** @param {number} index */
  moveTo(index) {
    if (index < 0 || index >= this.view.lines.length) return;
    const [top, bottom] = this.visibleRows();
    if (index < top) this.code.scrollTop = index * ROW_HEIGHT;
    if (index >= bottom) this.code.scrollTop = (index + 1) * ROW_HEIGHT - this.code.clientHeight;
    this.rows.get(this.cursor)?.classList.remove("cursor");
    this.cursor = index;
    this.fillVisible();
    this.rows.get(index)?.classList.add("cursor");
    this.point(this.view.places[index], this, true);
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const [top, bottom] = this.visibleRows();
    const last = this.view.lines.length - 1;
    const from = this.cursor >= 0 ? this.cursor : (this.lit.find((index) => index >= top) ?? top - 1);
    /** @type {Record<string, number | undefined>} */
    const destinations = {
      ArrowDown: from + 1,
      ArrowUp: from - 1,
      PageDown: Math.min(from + bottom - top, last),
      PageUp: Math.max(from - bottom + top, 0),
      Home: 0,
      End: last,
      n: this.lit.find((index) => index > this.cursor) ?? this.lit[0],
      N: this.lit.filter((index) => index < this.cursor).pop() ?? this.lit[this.lit.length - 1],
    };
    const destination = destinations[event.key];
    if (destination === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.moveTo(destination);
  }

  /** @param {MouseEvent} event */
  rowAt(event) {
    return Math.floor((event.clientY - this.code.getBoundingClientRect().top + this.code.scrollTop) / ROW_HEIGHT);
  }

  /** The first whole row in view, and the first after the last. */
  visibleRows() {
    const { scrollTop, clientHeight } = this.code;
    return [Math.ceil(scrollTop / ROW_HEIGHT), Math.floor((scrollTop + clientHeight) / ROW_HEIGHT)];
  }

  fillVisible() {
    const [top, bottom] = this.visibleRows();
    for (let number = Math.floor(Math.max(top - 1, 0) / CHUNK_ROWS); number * CHUNK_ROWS <= bottom; ++number) {
      const first = number * CHUNK_ROWS;
      if (this.rows.has(first)) continue;
      const lines = this.view.lines.slice(first, first + CHUNK_ROWS);
      this.code.children[number]?.replaceChildren(...lines.map((line, offset) => this.makeRow(line, first + offset)));
    }
  }

  /**
   * @param {string} line
   * @param {number} index
   */
  makeRow(line, index) {
    const row = make("div", "row", ...highlight(line, this.view.language));
    const place = this.view.places[index];
    if (place !== 0) {
      row.dataset.place = String(place);
      row.style.setProperty("--hue", String((place * 137) % 360));
      row.classList.toggle("lit", place === this.place);
    }
    this.view.decorate?.(row, index);
    this.rows.set(index, row);
    return row;
  }

  /** Shows where the lit lines are in the whole listing. */
  drawMap() {
    const height = this.code.clientHeight;
    Object.assign(this.map, { width: 1, height });
    const context = /** @type {CanvasRenderingContext2D} */ (this.map.getContext("2d"));
    context.fillStyle = getComputedStyle(this.map).getPropertyValue("--lit-edge");
    const scale = Math.min(height / this.view.lines.length, ROW_HEIGHT);
    for (const index of this.lit) context.fillRect(0, index * scale, 1, Math.max(scale, 2));
  }
}
