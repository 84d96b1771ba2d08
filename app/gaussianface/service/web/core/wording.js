// The service's errors, which are written for programmers, in words for whoever uses the console.
import { oneIn } from "./format.js";

export const WRONG_KEY = "That key was refused. Check it, or enter another.";
export const ID_PASSED_ON = "This id has passed to somebody else, so nothing was done. Open them from the list of people.";
export const OWN_ID = "Give a new person an id of their own.";
const ASK = "Tell whoever runs the service.";

/** A key that only enrols has sent other details than those of the id's holder. */
const isTakenId = ({ code, detail }) => code === "forbidden" && detail.includes("not change a subject");
const TAKEN_ID = `Somebody with other details has this id. ${OWN_ID} To add a face to that person, empty the other fields.`;

/** For the text of `unlike_other_faces`, which also refuses a face when the stored ones cannot be used. */
export const wasCompared = (text) => !text.includes("could not be compared");

const BY_CODE = {
  fmr_unsupported: ({ min_fmr: lowest }) =>
    `This false-match rate is too strict. The strictest that can be held here is ${oneIn(lowest)}.`,
  liveness_unavailable: () =>
    `This needs a liveness check of one photo, and the service has no model for that. ${ASK}`,
  model_mismatch: () => "This person was enrolled with a model that the service has lost. Enrol them again.",
  unavailable: ({ field }) => field === "subject_id"
    && `This person's stored faces cannot be read. Enrol them again. If this happens to others too, ${ASK.toLowerCase()}`,
  unlike_other_faces: (problem) => (wasCompared(problem.detail)
    ? `Somebody with another face has this id. ${OWN_ID} If it is the same person, ask an admin.`
    : "This face could not be compared with those that are stored under this id. Ask an admin to add it."),
  consent_required: ({ detail }) => !detail.includes("withdr") && "Their consent must be recorded first. Choose how they consented.",
  conflict: ({ field }) => ({
    keep_subject: "This is now their only face, so it was kept. Add another face first, or delete the person.",
    if_uid: ID_PASSED_ON,
  })[field],
  unauthorized: ({ detail }) => !/expired|session/.test(detail) && WRONG_KEY,
  invalid_request: ({ field, detail }) => field === "expires_at" && `${detail} Choose a later day, or none.`,
  forbidden: ({ field, detail }) => detail.includes("wider") && ({
    groups: "Your own key covers only some groups. Choose among those, or leave this empty.",
    expires_at: "Your own key ends before this. Choose an earlier day, or leave this empty.",
  })[field],
  internal: () => `The service failed. Try again. If it fails again, ${ASK.toLowerCase()}`,
};

const FIELDS = { valid_from: "“Valid from”", valid_until: "“Valid until”" };

/** `problem` is an error's JSON. */
export function plainDetail(problem) {
  if (isTakenId(problem)) return TAKEN_ID;
  return BY_CODE[problem.code]?.(problem) || problem.detail
    .replace(/ \([a-z_]+\)(?=[;.])/g, "") // A warning's code, which follows its own explanation.
    .replace(/\bvalid_(from|until)\b/g, (name) => FIELDS[name])
    .replace(/(?<=rate than )\d[\d.]*(e-\d+)?(?<!\.)/g, (rate) => oneIn(Number(rate)))
    .replace(/\b([Tt]his|[Tt]he|[Aa]|[Aa]nother|new) subject\b/g, "$1 person");
}

/** The field that the user should correct, which is not always the one that the service names. */
export const plainField = (problem) =>
  (isTakenId(problem) || problem.code === "unlike_other_faces" ? "subject_id" : problem.field);

/** For a code that the console has no words for: `small_face` becomes "Small face". */
export const spelledOut = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");
