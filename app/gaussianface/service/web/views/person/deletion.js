// Delete a person, and erase their id from the trail.
import { call, subjectPath } from "../../core/api.js";
import { button, card, checkbox, errorLine, fill, h, statusLine } from "../../core/dom.js";
import { notify } from "../../core/notice.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

const deleteSubject = (id, erase) => call("DELETE", subjectPath(id), { query: { erase_trail: erase } });

export function deletionCard(person) {
  const { id, signal } = person;
  const error = errorLine();
  const control = button("Delete", () => change(control, error, remove), "danger");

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
      await deleteSubject(id, erase.checked);
      confirmed = true;
    }, (subject) => subject === null);
    if (!erase.checked) return;
    notify(confirmed
      ? `${id} is deleted, and erased from the trail.`
      : `${id} is deleted, but the erasure was not confirmed. Look for their id in the trail.`);
  }

  const element = card("Delete",
    h("p.quiet", {}, "To keep somebody out for a while, suspend them instead."),
    h("div.row", {}, control), error);
  return { element };
}

/** For an id that is not enrolled, but may still be in the trail. */
export function erasureCard(id, trail, signal) {
  const [status, error] = [statusLine(), errorLine()];
  const control = button("Erase from the trail", () => change(control, error, erase), "danger");

  async function erase() {
    const text = `The entries stay, but no longer name ${id}. This cannot be undone.`;
    if (!(await ask({ title: "Erase this id from the trail?", text, confirm: "Erase", signal }))) return;
    await deleteSubject(id, true).finally(() => trail.reload());
    fill(status, "Erased.");
  }

  return card("Not enrolled",
    h("p", {}, "Nobody is enrolled under this id. If somebody was, the trail may still name them."),
    h("div.row", {}, control, status), error);
}
