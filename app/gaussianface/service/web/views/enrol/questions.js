// What is asked before a face is added to somebody who exists already.
import { Problem } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { wasCompared } from "../../core/wording.js";
import { ask } from "../../parts/question.js";
import { personLink, personText } from "../../parts/subject-labels.js";
import { datesText } from "../../parts/validity-fields.js";

const [ADD, FORCE, REPLACE] = ["Add this face", "Add it anyway", "Make a new person"];
const OPTIONS = { [ADD]: {}, [FORCE]: { force: true }, [REPLACE]: { replace: true } };

const replacing = (subject) => h("p", {},
  `If the id has passed to somebody else, make a new person. ${personText(subject)} is then deleted for good. `,
  "The new person gets only what you typed, and none of the old groups, badges or trail. ",
  "To pass on only a badge, cancel, and take it back on its holder's page.");

/**
 * Each question resolves to the enrolment's further options, or to null if the user declined.
 * This one says all that will change: the face, and the dates and consent among `details`.
 */
export async function askToAdd(subject, details, signal) {
  const withdrawn = subject.state === "consent_withdrawn";
  if (withdrawn && !details.consent_method) {
    const detail = `${personText(subject)} has withdrawn their consent. Enrol them only if they have given it again, and choose how.`;
    throw new Problem({ detail, field: "consent", link: personLink(subject, "Open this person") });
  }
  const present = subject.faces.length
    ? `is already enrolled, with ${count(subject.faces.length, "face")}. This adds another photo of the same person.`
    : `${withdrawn ? "withdrew their consent, and has no face" : "has no face yet"}. This face gets their groups and badges.`;
  const ignored = ["name", "groups", "badges"].some((name) => details[name] && details[name] !== String(subject[name]));
  return OPTIONS[await ask({
    title: "Is this the same person?",
    text: `${personText(subject)} ${present}${datesText(details)}`
      + (details.consent_method ? " Their consent is recorded anew." : "")
      + (ignored ? " Their name, groups and badges stay as they are." : ""),
    extra: withdrawn && replacing(subject),
    confirm: withdrawn ? [REPLACE, ADD] : ADD,
    signal,
  })] ?? null;
}

export async function askAboutUnlikeFace(subject, problem, signal) {
  const compared = wasCompared(problem.message);
  return OPTIONS[await ask({
    title: compared ? "This looks like somebody else" : "The service cannot tell who this is",
    text: `This face ${compared ? "is unlike" : "could not be compared with"} those of ${personText(subject)}. `
      + "Add it anyway only if you know that it is the same person, since it will open their doors.",
    extra: replacing(subject),
    confirm: [REPLACE, FORCE],
    signal,
  })] ?? null;
}
