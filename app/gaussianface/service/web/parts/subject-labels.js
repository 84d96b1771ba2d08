// How a subject is named, and the badges that show their state.
import { addressOf } from "../core/address.js";
import { badge, h, isolated } from "../core/dom.js";

const STATUSES = {
  suspended: ["Suspended", "bad"],
  not_yet_valid: ["Not yet valid", "doubt"],
  expired: ["Expired", "bad"],
};

export const personLink = (id, text = id) =>
  h("a", { href: addressOf("person", { id }) }, isolated(text));

/** For a sentence. U+2068 and U+2069 isolate right-to-left text, as `bdi` does. */
export const personText = ({ subject_id: id, name }) => (name ? `${id} (\u2068${name}\u2069)` : id);

export function badges({ status, locked, disabled, needs_reenrolment }) {
  return [
    status !== "active" ? badge(...STATUSES[status]) : !locked && badge("Active", "good"),
    locked && badge(disabled ? "Disabled" : "Locked", "bad"),
    needs_reenrolment && badge("Must enrol again", "doubt"),
  ];
}
