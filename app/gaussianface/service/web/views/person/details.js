// The form for a person's name, groups and validity dates.
import { card, errorLine, field, fill, form, h, statusLine, textInput } from "../../core/dom.js";
import { change } from "../../core/requests.js";
import { groupsIn, groupsInput } from "../../parts/groups.js";
import { whyKeptOut } from "../../parts/subject-labels.js";
import { ValidityFields } from "../../parts/validity-fields.js";

export function detailsCard(person) {
  const [name, validity] = [textInput({ autocapitalize: "words" }), new ValidityFields(person.timeZone)];
  const [submit, status, error] = [h("button.primary", {}, "Save"), statusLine(), errorLine()];
  const groups = groupsInput();
  const inputs = h("fieldset.stack", {},
    field("Name", name),
    field("Groups", groups, "With commas between them. A door's key can admit only some groups."),
    validity.element);
  const values = () => ({ name: name.value.trim() || null, groups: groupsIn(groups), ...validity.values() });
  const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);
  let stored;
  let edited = false;

  function showStored() {
    name.value = person.subject.name ?? "";
    groups.value = person.subject.groups.join(", ");
    validity.show(person.subject);
    [stored, edited] = [values(), false];
  }

  // Only what was edited is sent, so that a new name cannot round a date or undo another's change.
  async function save() {
    validity.check();
    const changes = Object.entries(values()).filter(([key, value]) => differ(value, stored[key]));
    const before = person.subject;
    if (!changes.length) return fill(status, "Nothing has changed.");
    submit.focus({ preventScroll: true });
    inputs.disabled = true;
    await person.apply(
      () => person.send("PATCH", { json: Object.fromEntries(changes) }),
      (subject) => subject && changes.every(([key]) => differ(subject[key], before[key])),
    ).finally(() => { inputs.disabled = false; });
    showStored();
    fill(status, `Saved. ${whyKeptOut(person.subject) && `They cannot enter now. ${whyKeptOut(person.subject)}`}`);
  }

  inputs.oninput = () => {
    edited = true;
    fill(status);
    fill(error);
  };
  const editor = form("stack", () => change(submit, error, save), inputs, h("div.row", {}, submit, status), error);
  editor.noValidate = true; // `check` explains a wrong date better than the browser does.
  return { element: card("Details", editor), show: () => edited || showStored() };
}
