// A person's stored faces, each of which can be removed, and their invitations to add one.
import { button, card, errorLine, fill, h, tag } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { INVITE, cancelControl, invite, lastTryText } from "../../parts/invitations.js";
import { ask } from "../../parts/question.js";
import { addressFor, personLink, personText } from "../../parts/subject-labels.js";

export function facesCard(person) {
  const { api, signal, timeZone } = person;
  const [list, advice, twin] = [h("ul.items"), h("p.caution"), h("p.caution")];
  const [invitations, inviteError] = [h("ul.items", { ariaLabel: "Invitations" }), errorLine()];
  const addFace = h("a.button", {}, "Add a face");
  const sendLink = button(INVITE, () => change(sendLink, inviteError, async () => {
    const subject = await person.reload(); // The question must say truly what the link does.
    if (subject) await invite(person, { subject_id: subject.subject_id }, subject).finally(person.reload);
  }));
  const element = card("Faces", advice, twin, list, invitations, h("div.row", {}, addFace, sendLink), inviteError,
    h("small", {}, "Faces are stored as numbers, so there is no photo to show."));
  const focusTitle = () => element.querySelector("h2").focus({ preventScroll: true }); // For a button that is gone.
  const rows = new Map(); // By face. Rows are kept, so that a reload leaves their focus and errors.

  async function remove(face, when) {
    if (!(await person.reload())) return; // The question must say truly whether it is the last.
    const last = person.subject.faces.length === 1;
    const agreed = await ask({
      title: "Remove this face?",
      text: last
        ? `It is the only face of ${personText(person.subject)}, so they will be deleted with it.`
        : `The face enrolled at ${when} will no longer count for ${personText(person.subject)}.`,
      confirm: last ? "Remove and delete" : "Remove face",
      signal,
    });
    if (!agreed) return;
    await person.apply(
      () => person.send("DELETE", { path: `/faces/${encodeURIComponent(face.face_id)}`, query: { keep_subject: !last } }),
      (subject) => !subject?.faces.some((each) => each.face_id === face.face_id),
    );
    focusTitle();
  }

  function row(face) {
    const [when, error] = [timeText(face.created_at, timeZone), errorLine()];
    const control = button("Remove", () => change(control, error, () => remove(face, when)), "small");
    control.ariaLabel = `Remove the face enrolled at ${when}`;
    return h("li", {},
      h("div.who", { title: `Model ${face.model}` }, `Enrolled ${when}`),
      !face.readable && tag("Unreadable", "bad"), control, error);
  }

  const invitationRow = (invitation) => h("li", {},
    h("div.who", {}, `Invited until ${timeText(invitation.expires_at, timeZone)}`, h("small", {}, lastTryText(invitation))),
    cancelControl(api, invitation, () => person.reload().then(focusTitle)));

  async function show(subject) {
    const { faces, also_enrolled_as: twinId } = subject;
    fill(advice, adviceFor(subject));
    fill(twin, twinId && ["This face was already enrolled as ", personLink({ subject_id: twinId }),
      ". If that is the same person, delete one of the two: suspending one does not stop the other."]);
    addFace.href = addressFor("enrol", subject);
    [addFace.hidden, sendLink.hidden, list.hidden] = [subject.state === "consent_withdrawn", subject.suspended, !faces.length];
    const current = new Map(faces.map((face) => [JSON.stringify(face), face]));
    for (const [key, item] of rows) {
      if (!current.has(key) && rows.delete(key)) item.remove();
    }
    for (const [key, face] of current) {
      if (!rows.has(key)) rows.set(key, list.appendChild(row(face)));
    }
    const page = await api.json("GET", "v1/invitations", { query: { subject_id: subject.subject_id } });
    const own = page.invitations.filter(({ uid }) => uid === subject.uid);
    fill(invitations, own.map(invitationRow));
    invitations.hidden = !own.length;
  }

  return { element, show };
}

function adviceFor({ state, faces, needs_reenrolment, badge_alone: alone }) {
  if (state === "consent_withdrawn") {
    return `They have withdrawn their consent, so no door knows ${alone ? "their face" : "them"}. A face can be added only after new consent.`;
  }
  if (!faces.length && alone) return "They have no face, and pass by badge alone.";
  if (!faces.length) return "They have no face yet, so no door knows them.";
  return needs_reenrolment && "They have no face that the current model can use. Add a new one.";
}
