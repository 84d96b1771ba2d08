// Delete a person, and erase their id from the trail.
import { button, card, checkbox, errorLine, h } from "../../core/dom.js";
import { notify } from "../../core/notice.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personLink, personText } from "../../parts/subject-labels.js";

export function deletionCard(person) {
  const { id, signal } = person;
  const error = errorLine();
  const control = button("Delete", () => change(control, error, remove), "danger");
  const proof = personLink(id, "See the proof");

  async function remove() {
    const erase = h("input", { type: "checkbox" });
    const agreed = await ask({
      title: "Delete this person?",
      text: `${personText(person.subject)} and all their faces will be deleted. This cannot be undone.`,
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
    notify(`${id} is deleted${erase.checked ? erasure : ""}. `, proof);
  }

  const element = card("Delete",
    h("p.quiet", {}, "To keep somebody out for a while, suspend them instead."),
    h("div.row", {}, control), error);
  return { element };
}
