// The view that enrols a new person, or adds a face to somebody already enrolled.
import { call, findSubject, json, subjectPath } from "../core/api.js";
import { button, errorLine, field, form, h, heading, textInput } from "../core/dom.js";
import { count } from "../core/format.js";
import { notify } from "../core/notice.js";
import { change, sendAndCheck } from "../core/requests.js";
import { PhotoSlot } from "../parts/photo-slot.js";
import { ask } from "../parts/question.js";
import { personLink, personText } from "../parts/subject-labels.js";
import { ValidityFields } from "../parts/validity-fields.js";
import { resultBox, say, warningList } from "../parts/verdict.js";
import { warningText } from "../parts/warnings.js";

const SEE_PHOTO = "See the message on the photo.";

export function enrolView({ caller, options, signal }) {
  const slot = new PhotoSlot("photo-enrol", "Photo", signal, clear);
  const id = textInput({ value: options.id ?? "", required: true, pattern: ".*\\S.*" });
  const name = textInput({ autocapitalize: "words" });
  const validity = new ValidityFields(caller.time_zone);
  const dates = h("details", {}, h("summary", {}, "Validity dates, for a visitor"), validity.element);
  const inputs = h("fieldset.stack", { oninput: clear },
    h("div.pair", {}, slot.element, h("div.stack", {},
      field("Subject id", id, "A badge number, say."), field("Name", name, "Optional."))),
    dates);
  const [submit, error, box] = [h("button.primary", {}, "Enrol"), errorLine(), resultBox("enrol-result")];

  function clear() {
    slot.clearResult();
    say(box, "", "Ready to enrol", "Use a sharp, well-lit photo of one person who faces the camera.");
  }

  /** The inputs are frozen meanwhile, since a change cannot be dropped as a verdict can. */
  async function whileFrozen(work) {
    submit.focus({ preventScroll: true });
    inputs.disabled = true;
    await work().finally(() => { inputs.disabled = false; });
  }

  function report(tone, title, ...details) {
    if (signal.aborted) notify(`${title}. ${details.filter((each) => typeof each === "string").join(" ")}`);
    else say(box, tone, title, ...details);
  }

  async function enrol() {
    slot.takePhoto();
    clear();
    say(box, "", "Enrolling…");
    const subjectId = id.value.trim();
    try {
      const details = { name: name.value.trim(), ...validity.values() };
      const image = await slot.photo();
      if (!image) return report("bad", "Not enrolled", SEE_PHOTO);
      const before = await findSubject(subjectId);
      if (before && !(await askToAdd(before, details, signal))) {
        return report("doubt", "Not enrolled", "Give a new person an id of their own.");
      }
      await send(subjectId, image, before ? {} : details, before);
    } catch (problem) {
      const aboutPhoto = problem.field === "image" && !signal.aborted;
      if (aboutPhoto) slot.showError(problem.message);
      report("bad", "Not enrolled", aboutPhoto ? SEE_PHOTO : problem.message);
    }
  }

  async function send(subjectId, image, query, before) {
    const isNew = (faceId) => !before?.faces.some((face) => face.face_id === faceId);
    try {
      const reply = await json("POST", `${subjectPath(subjectId)}/faces`, { images: { image }, query });
      slot.showFace(reply.face);
      showEnrolled(reply.subject_id, isNew(reply.face_id) && reply.face_id, doubtsOf(reply));
    } catch (problem) {
      if (!problem.unconfirmed) throw problem;
      const after = await findSubject(subjectId).catch(() => null);
      const added = after?.faces.find((face) => isNew(face.face_id));
      if (added) showEnrolled(subjectId, added.face_id, ["The reply was lost, and any warnings with it."]);
      else {
        report("doubt", "Not confirmed", problem.message,
          `${subjectId} may or may not be enrolled. Enrol again to be sure: the same photo is stored only once.`);
      }
    }
  }

  function showEnrolled(subjectId, newFaceId, doubts) {
    const undo = () => change(submit, error, () => whileFrozen(() => removeFace(subjectId, newFaceId)));
    report(doubts.length ? "doubt" : "good", `Enrolled ${subjectId}`,
      newFaceId ? "A template is stored, and the photo is not." : "This photo was enrolled already.",
      warningList(doubts),
      h("div.row", {},
        button("Next person", startAgain),
        newFaceId && button("Undo", undo),
        personLink(subjectId, "Open this person")));
  }

  async function removeFace(subjectId, faceId) {
    await sendAndCheck(
      () => call("DELETE", `${subjectPath(subjectId)}/faces/${encodeURIComponent(faceId)}`),
      () => findSubject(subjectId),
      (subject) => !subject?.faces.some((face) => face.face_id === faceId),
    );
    report("doubt", "Undone", `This face is no longer enrolled for ${subjectId}.`);
  }

  function startAgain() {
    id.value = name.value = "";
    validity.show({});
    slot.load(null);
    slot.element.querySelector("button").focus();
  }

  // A half-typed date stops the form, and the browser can say so only if the field is in view.
  dates.addEventListener("invalid", () => { dates.open = true; }, { capture: true });
  clear();
  return h("section", {},
    heading("Enrol a person"),
    h("div.columns", {},
      form("card.stack", () => change(submit, error, () => whileFrozen(enrol)), inputs, submit),
      h("div.stack", {}, box, error)));
}

function askToAdd(subject, details, signal) {
  const ignored = Object.values(details).some(Boolean) ? " Their name and dates stay as they are." : "";
  return ask({
    title: "Is this the same person?",
    text: `${personText(subject)} is already enrolled, with ${count(subject.faces.length, "face")}. `
      + `Adding somebody else's face could admit that person and keep the owner out.${ignored}`,
    confirm: "Add this face",
    signal,
  });
}

function doubtsOf({ warnings, face, also_enrolled_as: twin }) {
  return warnings.filter((code) => !face.warnings.includes(code)).map((code) => (
    code === "already_enrolled" ? ["This face is also enrolled as ", personLink(twin), "."] : warningText(code)
  ));
}
