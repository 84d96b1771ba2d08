// The fields for the start and the end of a person's validity.
import { Problem } from "../core/api.js";
import { field, h } from "../core/dom.js";
import { periodEnd } from "../core/format.js";

const ENDS = { valid_from: ["Valid from", "Start time"], valid_until: ["Valid until", "End time"] };

// A browser reads a year that is typed as 27 as the year 27.
export const dateInput = (name) => h("input", { name, type: "date", min: "1900-01-01", max: "9999-12-31" });

/** What is wrong with the field of a date or a time, or "" if nothing is. */
export function dateFault(label, { validity, type }) {
  if (validity.badInput) return `“${label}” is not a whole ${type}. Finish it, or clear it.`;
  return validity.valid ? "" : `“${label}” needs a year of four digits, such as 2030.`;
}

/** Sentences about the dates among `details`, each after a space. */
export const datesText = (details) => Object.entries({ valid_from: "start", valid_until: "end" })
  .filter(([name]) => details[name])
  .map(([name, end]) => ` Their ${end} date becomes ${details[name].replace("T", " ")}.`).join("");

const joined = ({ date, time }) => (date && time ? `${date}T${time}` : date || null);

export class ValidityFields {
  #inputs = Object.keys(ENDS).map((name) => [name, dateInput(name), h("input", { name, type: "time" })]);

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
    return Object.fromEntries(this.#inputs.map(([name, date, time]) => [name, joined({ date: date.value, time: time.value })]));
  }

  /** What `values` would be if the fields showed this subject. */
  valuesOf(subject) {
    return Object.fromEntries(Object.keys(ENDS).map((name) => [name, joined(periodEnd(name, subject[name], this.timeZone))]));
  }

  /** Throws a Problem that names the first field that is half typed or cannot be meant. */
  check() {
    for (const [name, date, time] of this.#inputs) {
      const [dateLabel, timeLabel] = ENDS[name];
      const detail = dateFault(dateLabel, date) || dateFault(timeLabel, time)
        || (time.value && !date.value && `“${dateLabel}” needs a date as well as a time.`);
      if (detail) throw new Problem({ detail, field: name });
    }
  }
}
