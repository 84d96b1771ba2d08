// How a subject is named, and the tags that show their state.
import { addressOf } from "../core/address.js";
import { h, isolated, tag } from "../core/dom.js";

/** Each with its label, its tone, and why it keeps a person out. */
const STATES = {
  active: ["Active", "good", ""],
  invited: ["No face yet", "doubt", "They have no face yet."],
  not_yet_valid: ["Not yet valid", "doubt", "Their start date has not come yet."],
  suspended: ["Suspended", "bad", "They are suspended."],
  expired: ["Expired", "bad", "Their end date has passed."],
  consent_withdrawn: ["Consent withdrawn", "bad", "They have withdrawn their consent."],
};

/** With a `uid`, the view is about that person alone, whoever has their id by then. */
export const addressFor = (view, { subject_id: id, uid }) => addressOf(view, { id, uid });

export const personLink = (subject, text = subject.subject_id) =>
  h("a", { href: addressFor("person", subject) }, isolated(text));

/** A link under the person's name, with their id and any `more` below it. */
export const personCell = (subject, more) => h("div.who", {},
  personLink(subject, subject.name ?? subject.subject_id),
  subject.name && h("small", {}, isolated(subject.subject_id)),
  more && h("small", {}, more));

/** For a sentence. U+2068 and U+2069 isolate right-to-left text, as `bdi` does. */
export const personText = ({ subject_id: id, name }) => (name ? `${id} (\u2068${name}\u2069)` : id);

/** Somebody who has no face at all is in a state of their own, which one photo may not end. */
export const mustEnrolAgain = ({ faces, needs_reenrolment }) => needs_reenrolment && faces.length > 0;

export function stateTags(subject) {
  const { state, status, locked, disabled } = subject;
  const shown = [...new Set([state, status])].filter((each) => each !== "active" && !(each === "invited" && subject.badge_alone));
  return [
    ...(whyKeptOut(subject) || shown.length ? shown : ["active"]).map((each) => tag(...STATES[each])),
    subject.badge_alone && tag("Badge alone"),
    locked && tag(disabled ? "Disabled" : "Locked", "bad"),
    mustEnrolAgain(subject) && tag("Must enrol again", "doubt"),
    subject.also_enrolled_as && tag("Enrolled twice?", "doubt"),
  ];
}

/** Why a person cannot enter now, or "" if they can. */
export function whyKeptOut({ state, status, locked, faces, badges, badge_alone: alone }) {
  const needsFace = !alone || !badges.length, decisive = needsFace ? state : status;
  if (decisive !== "active") return STATES[decisive][2];
  if (needsFace && !faces.some((face) => face.readable)) return "They have no face that can be used.";
  return locked ? "They are locked after too many failed tries. Open their page to unlock them." : "";
}
