// The fields for a person's name, addresses, groups and dates.
import { field, h, textInput } from "../core/dom.js";
import { itemsIn, listInput, listText } from "./list-input.js";
import { ValidityFields } from "./validity-fields.js";

export class DetailFields {
  #texts = {
    name: textInput({ name: "name", autocapitalize: "words" }),
    email: textInput({ name: "email", inputMode: "email" }),
    external_id: textInput({ name: "external_id" }),
  };
  #groups;

  constructor(timeZone, groups) {
    [this.validity, this.#groups] = [new ValidityFields(timeZone), listInput("groups", groups)];
    this.element = h("div.stack", {},
      field("Name", this.#texts.name),
      h("div.fields", {},
        field("Email", this.#texts.email, "The service sends no email."),
        field("External id", this.#texts.external_id, "Their id in your directory.")),
      field("Groups", this.#groups, "With commas between them. A door's key can admit only some groups."),
      this.validity.element);
  }

  show(subject) {
    for (const [name, input] of Object.entries(this.#texts)) input.value = subject[name] ?? "";
    this.#groups.value = listText(subject.groups);
    this.validity.show(subject);
  }

  /** As the service reads them, with null where empty. */
  values() {
    const texts = Object.entries(this.#texts).map(([name, { value }]) => [name, value.trim() || null]);
    return { ...Object.fromEntries(texts), groups: itemsIn(this.#groups), ...this.validity.values() };
  }
}
