// Entries of the audit trail as a table.
import { h, isolated, tag } from "../core/dom.js";
import { count, timeText } from "../core/format.js";
import { keyName } from "./key-labels.js";
import { PagedTable } from "./paged-table.js";
import { personCell } from "./subject-labels.js";
import { actionText, changesText, decisionOf, reasonText } from "./trail-words.js";

/**
 * `filters()` gives the options of /v1/audit. `keys` name the keys that were made or revoked.
 * A table of one person needs no column for them.
 */
export function trailTable({ api, filters, limit, timeZone, keys = [], onePerson = false, signal }) {
  const columns = {
    Time: ({ time }) => h("time", { dateTime: time }, timeText(time, timeZone)),
    ...(!onePerson && { Person: personOf }),
    Action: ({ action }) => actionText(action),
    Result: (entry) => resultOf(entry, keys),
    "Door or key": ({ key, key_name }) => h("span.quiet", { title: key }, isolated(keyName(key, key_name))),
  };
  return new PagedTable("Trail", Object.keys(columns), {
    async fetchPage(cursor, signal) {
      const page = await api.json("GET", "v1/audit", { query: { ...filters(), limit, cursor }, signal });
      return { items: page.entries, next: page.next };
    },
    cells: (entry) => Object.values(columns).map((cell) => cell(entry)),
    summary: (shown, { next }) => (shown
      ? `${next === null ? "" : "The newest "}${count(shown, "entry", "entries")}, with times in ${timeZone}`
      : "No entries"),
  }, signal);
}

function personOf({ subject_id, uid, subject_name: name, action, decision }) {
  if (uid) return personCell({ subject_id, uid, name });
  if (subject_id) return isolated(subject_id); // It was nobody's then, whoever has it now.
  if (action === "identify" && decision !== "match") return h("span.quiet", {}, "Not recognised");
  return action === "delete" && h("span.quiet", {}, "Erased");
}

function resultOf({ action, decision, changes, score, reason, warnings }, keys) {
  if (action.endsWith("_key")) {
    return isolated(keyName(decision, keys.find((key) => key.key_id === decision)?.name));
  }
  if (decision === "collection_deleted") return [tag(...decisionOf(decision)), ` ${changes}`];
  const others = (changes?.split(",") ?? []).filter((name) => name !== "suspended");
  const label = decision && tag(...decisionOf(decision));
  if (label && score !== null) label.title = `Score ${score.toFixed(2)}`;
  const why = reason ? [reason, ...warnings ?? []].filter((code) => code !== decision && code !== "low_information") : [];
  return [label, others.length > 0 && ` ${changesText(others)}`, why.length > 0 && ` ${changesText(why.map(reasonText))}`];
}
