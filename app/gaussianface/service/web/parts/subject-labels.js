// How a subject is named, and the tags that show their state.
import { addressOf } from "../core/address.js";
import { h, isolated, tag } from "../core/dom.js";

const STATUSES = {
  suspended: ["Suspended", "bad", "They are suspended."],
  not_yet_valid: ["Not yet valid", "doubt", "Their start date has not come yet."],
  expired: ["Expired", "bad", "Their end date has passed."],
};

export const personLink = (id, text = id) =>
  h("a", { href: addressOf("person", { id }) }, isolated(text));

/** A link under the person's name, with their id below it. */
export const personCell = (id, name) =>
  h("div.who", {}, personLink(id, name ?? id), name && h("small", {}, isolated(id)));

/** For a sentence. U+2068 and U+2069 isolate right-to-left text, as `bdi` does. */
export const personText = ({ subject_id: id, name }) => (name ? `${id} (\u2068${name}\u2069)` : id);

const hasFace = (faces) => faces.some((face) => face.readable);

export function stateTags({ status, locked, disabled, faces, needs_reenrolment }) {
  return [
    status !== "active" ? tag(...STATUSES[status]) : !locked && hasFace(faces) && tag("Active", "good"),
    locked && tag(disabled ? "Disabled" : "Locked", "bad"),
    needs_reenrolment && tag("Must enrol again", "doubt"),
  ];
}

/** Why a person cannot enter now, or "" if they can. */
export function whyKeptOut({ status, locked, faces }) {
  if (status !== "active") return STATUSES[status][2];
  if (!hasFace(faces)) return "They have no face that can be used.";
  return locked ? "They are locked after too many failed tries. Open their page to unlock them." : "";
}
