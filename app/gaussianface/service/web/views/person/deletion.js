// Delete a person, and erase their id from the trail.
import { button, card, checkbox, errorLine, h } from "../../core/dom.js";
import { notify } from "../../core/notice.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personLink, personText } from "../../parts/subject-labels.js";

export function deletionCard(person) {
  const { signal } = person;
  const error = errorLine();
  const control = button("Delete", () => change(control, error, remove), "danger");

  async function remove() {
    const erase = h("input", { type: "checkbox" });
    const agreed = await ask({
      title: "Delete this person?",
      text: `${personText(person.subject)} will be deleted, with their faces, badges and invitations. This cannot be undone.`,
      extra: checkbox("Also erase their id from the trail", erase),
      confirm: "Delete for good",
      signal,
    });
    if (!agreed) return;
    let confirmed = false;
    await person.apply(async () => {
      await person.send("DELETE", { query: { erase_trail: erase.checked } });
      confirmed = true;
    }, (subject) => subject === null);
    const erasure = confirmed ? ", and erased from the trail" : ", but the erasure from the trail was not confirmed";
    notify(`${person.subject.subject_id} is deleted${erase.checked ? erasure : ""}. `, personLink(person.subject, "See the proof"));
  }

  const element = card("Delete",
    h("p.quiet", {}, "To keep somebody out for a while, suspend them instead."),
    h("div.row", {}, control), error);
  return { element };
}
