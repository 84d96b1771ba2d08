// The fields for the start and the end of a person's validity.
import { Problem } from "../core/api.js";
import { field, h } from "../core/dom.js";
import { periodEnd } from "../core/format.js";

const ENDS = { valid_from: ["Valid from", "Start time"], valid_until: ["Valid until", "End time"] };

export const dateInput = () => h("input", { type: "date", max: "9999-12-31" });

export class ValidityFields {
  #inputs = Object.keys(ENDS).map((name) => [name, dateInput(), h("input", { type: "time" })]);

  constructor(timeZone) {
    this.timeZone = timeZone;
    this.element = h("div.validity", {},
      ...this.#inputs.map(([name, date, time]) => [field(ENDS[name][0], date), field(ENDS[name][1], time)]),
      h("small", {}, `In ${timeZone}. Without a time, the whole day counts. Without a date, there is no limit.`));
  }

  show(subject) {
    for (const [name, date, time] of this.#inputs) {
      ({ date: date.value, time: time.value } = periodEnd(name, subject[name], this.timeZone));
    }
  }

  /** `valid_from` and `valid_until` as the service reads them, or null where empty. */
  values() {
    return Object.fromEntries(this.#inputs.map(([name, { value: date }, { value: time }]) => {
      if (time && !date) throw new Problem({ detail: `“${ENDS[name][0]}” needs a date as well as a time.` });
      return [name, time ? `${date}T${time}` : date || null];
    }));
  }
}
