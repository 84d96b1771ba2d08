// Give a person another id.
import { Problem } from "../../core/api.js";
import { card, errorLine, field, fill, form, h, statusLine, textInput } from "../../core/dom.js";
import { change } from "../../core/requests.js";
import { nameHolder } from "../../parts/badges.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function newIdCard(person) {
  const input = textInput({ name: "subject_id", required: true, pattern: ".*\\S.*" });
  const [submit, status, error] = [h("button", {}, "Change id"), statusLine(), errorLine()];

  async function save() {
    const [{ subject }, newId] = [person, input.value.trim().normalize()];
    if (newId === subject.subject_id) throw new Problem({ detail: "That is their id already.", field: "subject_id" });
    const text = `${personText(subject)} becomes ${newId}, with their faces and their trail. ${subject.id_is_badge
      ? `Their id is their badge, so the badge ${subject.subject_id} stops working at once.`
      : "Their badges go on working."}`;
    if (!(await ask({ title: "Change this id?", text, confirm: "Change the id", signal: person.signal }))) return;
    await person.apply(() => person.send("PATCH", { json: { subject_id: newId } }), (after) => after?.subject_id === newId)
      .catch((problem) => nameHolder(person.api, [newId], problem));
    input.value = "";
    fill(status, `${subject.subject_id} is now ${newId}.`);
  }

  const editor = form("stack", () => change(submit, error, save),
    field("New id", input, "They keep their faces and their trail. A new badge needs no new id."),
    h("div.row", {}, submit, status), error);
  return { element: card("Change id", editor) };
}
