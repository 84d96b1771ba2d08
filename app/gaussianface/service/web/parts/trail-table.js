// Entries of the audit trail as a table.
import { json } from "../core/api.js";
import { badge, h, isolated } from "../core/dom.js";
import { count, timeText } from "../core/format.js";
import { PagedTable } from "./paged-table.js";
import { personLink } from "./subject-labels.js";

export const ACTIONS = {
  verify: "Verify",
  identify: "Search",
  enrol: "Enrol",
  update: "Change",
  upgrade: "Upgrade",
  unlock: "Unlock",
  delete_face: "Remove face",
  delete: "Delete",
  expire: "Expire",
  create_key: "Make key",
  revoke_key: "Revoke key",
};

/** Each with its label and tone. */
export const DECISIONS = {
  match: ["Match", "good"],
  no_match: ["No match", "bad"],
  uncertain: ["Not sure", "doubt"],
  not_live: ["Not live", "bad"],
  locked: ["Locked", "bad"],
  inactive: ["Inactive", "bad"],
  not_found: ["Unknown id", "bad"],
  forbidden: ["Key not allowed", "bad"],
  no_face: ["No face", "doubt"],
  multiple_faces: ["Several faces", "doubt"],
  unreadable_image: ["Unreadable photo", "doubt"],
  fmr_unsupported: ["Rate too strict", "doubt"],
  model_mismatch: ["Model missing", "doubt"],
  liveness_unavailable: ["No liveness model", "doubt"],
  unavailable: ["Template unreadable", "doubt"],
  suspended: ["Suspended", ""],
  reinstated: ["Reinstated", ""],
};

/** `filters()` gives the options of /v1/audit. A table of one person needs no column for them. */
export function trailTable({ filters, limit, timeZone, onePerson = false, signal }) {
  const columns = {
    Time: ({ time }) => h("time", { dateTime: time }, timeText(time, timeZone)),
    ...(!onePerson && { Person: ({ subject_id: id }) => id && personLink(id) }),
    Action: ({ action }) => ACTIONS[action] ?? action,
    Result: resultOf,
    Key: ({ key, key_name }) => h("span.quiet", { title: key }, isolated(key_name ?? key)),
  };
  return new PagedTable("Trail", Object.keys(columns), {
    async fetchPage(cursor, signal) {
      const page = await json("GET", "v1/audit", { query: { ...filters(), limit, cursor }, signal });
      return { items: page.entries, next: page.next };
    },
    cells: (entry) => Object.values(columns).map((cell) => cell(entry)),
    summary: (shown, { next }) => (shown
      ? `${next === null ? "" : "The newest "}${count(shown, "entry", "entries")}, with times in ${timeZone}`
      : "No entries"),
  }, signal);
}

function resultOf({ decision, score }) {
  return [
    decision && badge(...(DECISIONS[decision] ?? [decision])),
    score !== null && h("small", {}, ` score ${score.toFixed(2)}`),
  ];
}
