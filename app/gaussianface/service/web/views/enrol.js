// The view that enrols a new person, or adds a face to somebody already enrolled.
import { Problem, subjectPath } from "../core/api.js";
import { button, checkbox, errorLine, facts, field, form, h, heading, isolated, textInput } from "../core/dom.js";
import { showBesideField } from "../core/field-errors.js";
import { timeText, validityText } from "../core/format.js";
import { notify } from "../core/notice.js";
import { change, sendAndCheck } from "../core/requests.js";
import { ID_PASSED_ON, OWN_ID } from "../core/wording.js";
import { nameHolder, takeFromReader } from "../parts/badges.js";
import { consentField } from "../parts/consent.js";
import { INVITE, invite } from "../parts/invitations.js";
import { itemsIn, listInput, listText } from "../parts/list-input.js";
import { PhotoSlot } from "../parts/photo-slot.js";
import { personLink, whyKeptOut } from "../parts/subject-labels.js";
import { ValidityFields } from "../parts/validity-fields.js";
import { resultBox, say, warningList } from "../parts/verdict.js";
import { warningText } from "../parts/warnings.js";
import { askAboutUnlikeFace, askToAdd } from "./enrol/questions.js";

const SEE_PHOTO = "See the message on the photo.";

const submitButton = (caller) => h("button.primary", {}, caller.challenge_only ? INVITE : "Enrol");

export function enrolView({ api, caller, collection, options, signal }) {
  const isAdmin = caller.role === "admin";
  const findSubject = async (subjectId) => (isAdmin ? api.findSubject(subjectId) : null); // Others may not read.
  const slot = new PhotoSlot("photo-enrol", "Photo", signal, clear);
  const id = textInput({ name: "subject_id", value: options.id ?? "", required: true, pattern: ".*\\S.*" });
  const name = textInput({ name: "name", autocapitalize: "words" });
  const [groups, badges] = [listInput("groups", caller.groups), takeFromReader(listInput("badges"))];
  badges.placeholder = "If not their id";
  const consent = consentField(collection, collection.require_consent ? "Choose…" : "Not recorded");
  const validity = new ValidityFields(caller.time_zone);
  const dated = h("input", { type: "checkbox", onchange: showDates });
  const inputs = h("fieldset.stack", { oninput: clear },
    h("div.pair", {}, slot.element, h("div.stack", {},
      field("Subject id", id, "Such as a staff number."), field("Name", name), field("Badges", badges))),
    h("div.fields", {}, field("Groups", groups, "Such as: staff, lab"), consent.element),
    checkbox("Set validity dates, as for a visitor", dated), validity.element);
  const [submit, error, box] = [submitButton(caller), errorLine(), resultBox("enrol-result")];
  let meant = options.uid;

  /** Dates that are out of sight are emptied, so that the next person cannot get them unseen. */
  function showDates() {
    validity.element.hidden = !dated.checked;
    validity.show({});
  }

  function clear() {
    slot.clearResult();
    say(box, "", "Ready to enrol", !caller.challenge_only && "Use a sharp, well-lit photo of one person who faces the camera.",
      "With a link, the person enrols on their own phone, and gives their consent there.");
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

  const startWith = (work) => id.reportValidity() && change(submit, error, () => start(work));

  async function start(work) {
    try {
      validity.check(); // Before the fields are frozen, since the browser then calls them all valid.
      const held = itemsIn(badges).length ? itemsIn(badges) : [id.value.trim()];
      await whileFrozen(() => work().catch((problem) => nameHolder(api, held, problem)));
    } catch (problem) {
      const aboutPhoto = problem.field === "image" && !signal.aborted;
      if (aboutPhoto) slot.showError(problem.message);
      report("bad", "Not enrolled", aboutPhoto ? SEE_PHOTO : problem.message);
      showBesideField(enrolment, problem);
    }
  }

  /** Whoever has the typed id. A link from a person's page must not reach the id's next holder. */
  async function present(subjectId) {
    const subject = await findSubject(subjectId);
    if (!isAdmin || !meant || subjectId !== options.id || subject?.uid === meant) return subject;
    const detail = subject ? ID_PASSED_ON : "This person no longer has this id. Look for them in the list of people.";
    throw new Problem({ detail, field: "subject_id" });
  }

  async function makeLink() {
    clear();
    const [subjectId, listed] = [id.value.trim(), (input) => (itemsIn(input).length ? itemsIn(input) : null)];
    const before = await present(subjectId);
    const identity = !before && { name: name.value.trim() || null, groups: listed(groups), badges: listed(badges) };
    const made = await invite({ api, signal }, { subject_id: subjectId, ...validity.values(), ...identity }, before);
    if (!made) return;
    const cancel = button("Cancel this link", () => change(cancel, error, async () => {
      await api.call("DELETE", `v1/challenges/${encodeURIComponent(made.challenge_id)}`);
      report("doubt", "Link cancelled", `It no longer works. ${subjectId} stays in the list of people, with any face that they have enrolled.`);
    }));
    report(made.warnings.length ? "doubt" : "plain", `Link made for ${subjectId}`,
      `No face is enrolled until they use it. It works until ${timeText(made.expires_at, caller.time_zone)}.`,
      before && "Their name, groups and badges are as they were.",
      warningList(made.warnings.map(warningText)),
      h("div.row", {}, button("Next person", startAgain), cancel));
  }

  async function enrol() {
    slot.takePhoto();
    clear();
    say(box, "", "Enrolling…");
    const subjectId = id.value.trim();
    const additions = { ...validity.values(), consent_method: consent.control.value };
    const details = { name: name.value.trim(), groups: itemsIn(groups).join(), badges: itemsIn(badges).join(), ...additions };
    const image = await slot.photo();
    if (!image) return report("bad", "Not enrolled", SEE_PHOTO);
    const before = await present(subjectId);
    if (!before) return send(subjectId, image, details, null);
    const sendAs = async (answer) => (answer
      ? send(subjectId, image, { ...(answer.replace ? details : additions), ...answer }, before)
      : report("doubt", "Not enrolled", OWN_ID));
    await sendAs(await askToAdd(before, details, signal)).catch(async (problem) => {
      if (problem.code !== "unlike_other_faces") throw problem;
      await sendAs(await askAboutUnlikeFace(before, problem, signal));
    });
  }

  async function send(subjectId, image, query, before) {
    const isNew = (faceId) => !before?.faces.some((face) => face.face_id === faceId);
    const reply = await api.json("POST", `${subjectPath(subjectId)}/faces`, { images: { image }, query: { ...query, if_uid: before?.uid } })
      .catch((problem) => {
        if (problem.unconfirmed) return { lost: problem };
        throw problem;
      });
    const found = await findSubject(subjectId).catch(() => null);
    const after = reply.lost || found?.uid === reply.uid ? found : null;
    if (query.replace && after) meant = null;
    const faceId = reply.face_id ?? after?.faces.find((face) => isNew(face.face_id))?.face_id;
    if (!faceId) {
      return report("doubt", "Not confirmed", reply.lost.message,
        `${subjectId} may or may not be enrolled. Enrol again to be sure: the same photo is stored only once.`);
    }
    if (reply.face) slot.showFace(reply.face);
    const doubts = reply.lost ? ["The reply was lost, and any warnings with it."] : doubtsOf(reply, after);
    const undo = isNew(faceId) && !query.replace && after && before?.faces.length !== 0
      && (() => removeFace(faceId, before, after));
    showEnrolled(reply.subject_id ?? subjectId, after, isNew(faceId), doubts, undo);
  }

  /** `stored` is the person as the service now has them, or null if that could not be read. */
  function showEnrolled(subjectId, stored, isNew, doubts, undo) {
    const keptOut = stored && whyKeptOut(stored);
    report(doubts.length || keptOut ? "doubt" : stored ? "good" : "plain",
      `Enrolled ${subjectId}${keptOut ? ", who cannot enter now" : ""}`,
      keptOut,
      isNew ? "The face is stored as numbers, and the photo is not kept." : "This photo was enrolled already.",
      stored && facts({
        Name: stored.name && isolated(stored.name),
        Badges: !stored.id_is_badge && isolated(listText(stored.badges) || "None"),
        Groups: stored.groups.length > 0 && isolated(listText(stored.groups)),
        Valid: validityText(stored, caller.time_zone),
        Consent: stored.consent && isolated(stored.consent.method),
      }),
      warningList(doubts),
      h("div.row", {},
        button("Next person", startAgain),
        undo && button("Undo", () => change(submit, error, () => whileFrozen(undo))),
        isAdmin && personLink(stored ?? { subject_id: subjectId }, "Open this person")));
  }

  /** The dates go back first, so that a failure halfway leaves nobody valid for longer. */
  async function removeFace(faceId, before, after) {
    const { subject_id: subjectId } = after;
    const path = subjectPath(subjectId);
    const moved = ["valid_from", "valid_until"].filter((end) => before && before[end] !== after[end]);
    const same = { if_uid: after.uid };
    const json = Object.fromEntries(moved.map((end) => [end, before[end]]));
    if (moved.length) await api.call("PATCH", path, { json, query: same });
    const query = { ...same, keep_subject: Boolean(before) };
    await sendAndCheck(
      () => api.call("DELETE", `${path}/faces/${encodeURIComponent(faceId)}`, { query }),
      () => findSubject(subjectId),
      (subject) => !subject?.faces.some((face) => face.face_id === faceId),
    );
    report("doubt", "Undone", `This face is no longer enrolled for ${subjectId}.`,
      moved.length > 0 && "Their dates are as they were.");
  }

  function startAgain() {
    id.value = name.value = badges.value = consent.control.value = "";
    groups.value = listText(caller.groups);
    [dated.checked, meant] = [false, null];
    showDates();
    slot.load(null);
    (caller.challenge_only ? id : slot.element.querySelector("button")).focus();
  }

  const enrolment = form("card.stack", () => startWith(caller.challenge_only ? makeLink : enrol), inputs,
    h("div.fields", {}, submit, !caller.challenge_only && button(INVITE, () => startWith(makeLink))));
  slot.element.hidden = consent.element.hidden = caller.challenge_only;
  enrolment.noValidate = true; // `check` explains a wrong date better than the browser does.
  showDates();
  clear();
  return h("section.enrol", {},
    heading("Enrol a person"),
    h("div.columns", {}, enrolment, h("div.stack", {}, box, error)));
}

/** The warnings that neither the photo nor the state of the `stored` person shows. */
function doubtsOf({ warnings, face, also_enrolled_as: twin }, stored) {
  return warnings.filter((code) => !face.warnings.includes(code) && code !== stored?.state).map((code) => (
    code === "already_enrolled" && twin ? ["This face is also enrolled as ", personLink({ subject_id: twin }), "."] : warningText(code)
  ));
}
