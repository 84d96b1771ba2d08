// The form for a person's details.
import { card, errorLine, fill, form, h, statusLine } from "../../core/dom.js";
import { change } from "../../core/requests.js";
import { DetailFields } from "../../parts/detail-fields.js";
import { whyKeptOut } from "../../parts/subject-labels.js";

const comparable = (value) => JSON.stringify(Array.isArray(value) ? [...value].sort() : value);

export function detailsCard(person) {
  const fields = new DetailFields(person.timeZone);
  const [submit, status, error] = [h("button.primary", {}, "Save"), statusLine(), errorLine()];
  const [inputs, edited] = [h("fieldset", {}, fields.element), new Set()];

  function differing(subject, values) {
    const stored = { ...subject, ...fields.validity.valuesOf(subject) };
    return Object.entries(values).filter(([name, value]) => edited.has(name) && comparable(value) !== comparable(stored[name]));
  }

  // Only what was edited is sent, so that a new name cannot round a date or undo another's change.
  // It is compared with what is stored now, which a lost reply may have changed.
  async function send(values) {
    if (!(await person.reload())) return;
    const changes = Object.fromEntries(differing(person.subject, values));
    const changed = Object.keys(changes).length > 0;
    if (changed) {
      await person.apply(() => person.send("PATCH", { json: changes }), (subject) => subject && !differing(subject, changes).length);
    }
    edited.clear();
    fields.show(person.subject);
    const keptOut = whyKeptOut(person.subject);
    fill(status, changed ? `Saved. ${keptOut && `They cannot enter now. ${keptOut}`}` : "Nothing has changed.");
  }

  async function save() {
    fields.validity.check();
    submit.focus({ preventScroll: true });
    inputs.disabled = true;
    await send(fields.values()).finally(() => { inputs.disabled = false; });
  }

  inputs.oninput = ({ target }) => {
    edited.add(target.name);
    fill(status);
    fill(error);
  };
  const editor = form("stack", () => change(submit, error, save), inputs, h("div.row", {}, submit, status), error);
  editor.noValidate = true; // `check` explains a wrong date better than the browser does.
  return { element: card("Details", editor), show: (subject) => edited.size || fields.show(subject) };
}
