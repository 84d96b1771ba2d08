// A person's stored faces, each of which can be removed.
import { addressOf } from "../../core/address.js";
import { button, card, errorLine, fill, h, tag } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function facesCard(person) {
  const { id, signal, timeZone } = person;
  const [list, advice] = [h("ul.items"), h("p.caution")];
  const element = card("Faces", advice, list,
    h("div.row", {},
      h("a.button", { href: addressOf("enrol", { id }) }, "Add a face"),
      h("small", {}, "Faces are stored as numbers, so there is no photo to show.")));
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
    element.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }

  function row(face) {
    const [when, error] = [timeText(face.created_at, timeZone), errorLine()];
    const control = button("Remove", () => change(control, error, () => remove(face, when)), "small");
    control.ariaLabel = `Remove the face enrolled at ${when}`;
    return h("li", {},
      h("div.who", { title: `Model ${face.model}` }, `Enrolled ${when}`),
      !face.readable && tag("Unreadable", "bad"), control, error);
  }

  function show({ faces, needs_reenrolment }) {
    fill(advice, needs_reenrolment && (faces.length
      ? "They have no face that the current model can use. Add a new one."
      : "They have no face, so no door knows them."));
    const current = new Map(faces.map((face) => [JSON.stringify(face), face]));
    for (const [key, item] of rows) {
      if (!current.has(key) && rows.delete(key)) item.remove();
    }
    for (const [key, face] of current) {
      if (!rows.has(key)) rows.set(key, list.appendChild(row(face)));
    }
  }

  return { element, show };
}
