// Give a person another id, as when they get a new badge.
import { addressOf } from "../../core/address.js";
import { card, errorLine, field, form, h, textInput } from "../../core/dom.js";
import { notify } from "../../core/notice.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function newIdCard(person) {
  const { api, id, signal } = person;
  const input = textInput({ required: true, pattern: ".*\\S.*" });
  const [submit, error] = [h("button", {}, "Change id"), errorLine()];
  const page = (newId) => addressOf("person", { id: newId });

  async function save() {
    const newId = input.value.trim().normalize();
    if (newId === id) return void (error.textContent = "That is their id already.");
    const text = `${personText(person.subject)} becomes ${newId}, with their faces and their trail. `
      + `The id ${id} stops working at once.`;
    if (!(await ask({ title: "Change this id?", text, confirm: "Change the id", signal }))) return;
    await person.send("PATCH", { json: { subject_id: newId } }).catch(async (problem) => {
      if (!problem.unconfirmed) throw problem;
      const found = await api.findSubject(newId).catch(() => null);
      if (found?.created_at === person.subject.created_at) return;
      problem.message += " It is not known whether the id was changed.";
      throw problem;
    });
    notify(`${id} is now ${newId}.`);
    if (!signal.aborted) location.replace(page(newId));
  }

  const editor = form("stack", () => change(submit, error, save),
    field("New id", input, "They keep their faces and their trail."), h("div.row", {}, submit), error);
  return { element: card("New badge", editor) };
}
