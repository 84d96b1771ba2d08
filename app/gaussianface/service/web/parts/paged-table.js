// A table that loads its rows a page at a time.
import { button, errorLine, fill, h, statusLine } from "../core/dom.js";
import { Latest } from "../core/requests.js";

const TYPING_PAUSE_MS = 250;

export class PagedTable {
  #body = h("tbody");
  #status = statusLine();
  #error = errorLine();
  #more = button("Show more", () => this.#loading.running || this.#load(this.#next));
  #next = null;
  #timer;
  #table;
  #loading;
  #source;
  #place = {};

  /**
   * `source` has `fetchPage(cursor, signal)`, which resolves to `{items, next, total}`;
   * `cells(item)`, one for each column; and `summary(shown, page)`, a line about the rows.
   */
  constructor(label, columns, source, signal) {
    [this.#source, this.#loading] = [source, new Latest(signal)];
    const titles = h("tr", {}, columns.map((title) => h("th", { scope: "col" }, title)));
    this.#table = h("table", { ariaLabel: label, hidden: true }, h("thead", {}, titles), this.#body);
    this.#more.hidden = true;
    this.element = h("div.records", {}, this.#status, this.#table, this.#more, this.#error);
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** Load as many rows as there were when the user left this `place` of the history. */
  async restore(place) {
    const wanted = place.rows ?? 0;
    await this.reload();
    while (this.#next !== null && this.#body.rows.length < wanted && !this.#error.textContent) {
      if (this.#loading.viewSignal.aborted) return;
      await this.#load(this.#next);
    }
    this.#place = Object.assign(place, { rows: this.#body.rows.length });
  }

  /** Show no rows, since the filters cannot be used as they are. */
  explain(why) {
    this.#outdate();
    for (const part of [this.#body, this.#status]) fill(part);
    this.#settle(null, false);
    this.#error.textContent = why;
  }

  reload() {
    this.#outdate();
    return this.#load(null);
  }

  /** Reload when the user pauses in typing. */
  reloadSoon() {
    this.#outdate();
    this.#timer = setTimeout(() => this.#load(null), TYPING_PAUSE_MS);
  }

  #outdate() {
    clearTimeout(this.#timer);
    this.#loading.cancel();
    this.#table.ariaBusy = "true";
    this.#more.hidden = true;
    this.#status.textContent = "Loading…";
  }

  #load(cursor) {
    this.#error.textContent = "";
    return this.#loading.run(async (signal) => {
      const page = await this.#source.fetchPage(cursor, signal);
      const rows = page.items.map((item) =>
        h("tr", { tabIndex: -1 }, this.#source.cells(item).map((cell) => h("td", {}, cell))));
      if (cursor === null) fill(this.#body, rows);
      else this.#body.append(...rows);
      if (cursor !== null) rows[0]?.focus({ preventScroll: true }); // The keyboard goes on from here.
      this.#settle(page.next, page.next !== null && "Show more");
      this.#status.textContent = this.#source.summary(this.#body.rows.length, page);
    }, (problem) => {
      if (cursor === null) [this.#body, this.#status].forEach((part) => fill(part));
      this.#settle(cursor, "Try again");
      this.#error.textContent = problem.message;
    });
  }

  #settle(next, buttonLabel) {
    [this.#next, this.#place.rows] = [next, this.#body.rows.length];
    Object.assign(this.#more, { hidden: !buttonLabel, textContent: buttonLabel || "" });
    Object.assign(this.#table, { hidden: !this.#body.rows.length, ariaBusy: null });
  }
}
