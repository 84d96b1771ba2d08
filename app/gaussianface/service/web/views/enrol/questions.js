// What is asked before a face is added to somebody who is enrolled already.
import { count } from "../../core/format.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

const DATES = { valid_from: "start", valid_until: "end" };
const [ADD, REPLACE] = ["Add it anyway", "Replace their faces"];

export const datesText = (details) => Object.keys(DATES).filter((name) => details[name])
  .map((name) => ` Their ${DATES[name]} date becomes ${details[name].replace("T", " ")}.`).join("");

/** The text says all that will change: the face, and the dates among `details`. */
export function askToAdd(subject, details, signal) {
  const otherName = details.name && details.name !== subject.name;
  const otherGroups = details.groups && details.groups !== subject.groups.join();
  return ask({
    title: "Is this the same person?",
    text: `${personText(subject)} is already enrolled, with ${count(subject.faces.length, "face")}. `
      + `This adds another photo of the same person.${datesText(details)}`
      + (details.consent_method ? " Their consent is recorded anew." : "")
      + (otherName || otherGroups ? " Their name and groups stay as they are." : ""),
    confirm: "Add this face",
    signal,
  });
}

/** Resolves to the option that overrides the service's refusal, or to null. */
export async function askAboutUnlikeFace(subject, signal) {
  const answer = await ask({
    title: "This looks like somebody else",
    text: `This face is unlike those of ${personText(subject)}. If the id has passed to a new person, `
      + "replace the faces: the old ones are deleted for good, and the details that you typed are set. "
      + "Those that you left empty stay, and so does the trail. If you add it instead, both faces are admitted.",
    confirm: [REPLACE, ADD],
    signal,
  });
  return { [ADD]: { force: true }, [REPLACE]: { replace: true } }[answer] ?? null;
}
