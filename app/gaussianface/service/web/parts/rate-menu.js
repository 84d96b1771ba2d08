// The menu of false-match rates. Only the user makes its rate laxer.
import { field, h } from "../core/dom.js";
import { oneIn } from "../core/format.js";

export const ROUND_RATES = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7];
const USUAL_RATE = 1e-3;
const chosen = new Map(); // By menu, so that a choice survives a visit to another view.

export class RateMenu {
  note = h("p.caution", { role: "status" });
  #select;
  #laxest;
  #lowest = 0;

  constructor(id, caller) {
    this.#laxest = caller.max_fmr ?? 1;
    this.#select = h("select", { id });
    this.#select.onchange = () => {
      chosen.set(id, this.value);
      this.#explain();
    };
    this.element = field("False-match rate", this.#select);
  }

  get value() {
    return Number(this.#select.value);
  }

  /** List the rates down to a method's `lowest`. The chosen one stays, even if it is below that. */
  offer(lowest) {
    this.#lowest = lowest;
    const wanted = Math.min(chosen.get(this.#select.id) ?? USUAL_RATE, this.#laxest);
    const usable = [...ROUND_RATES, lowest].filter((rate) => lowest <= rate && rate <= this.#laxest);
    const rates = [...new Set([...usable, wanted])].sort((a, b) => b - a);
    this.#select.replaceChildren(...rates.map((rate) => new Option(oneIn(rate), rate)));
    this.#select.value = wanted;
    this.#explain();
  }

  #explain() {
    this.note.textContent = this.value < this.#lowest
      ? `This method cannot hold ${oneIn(this.value)}. Its strictest rate is ${oneIn(this.#lowest)}.`
      : "";
  }
}
