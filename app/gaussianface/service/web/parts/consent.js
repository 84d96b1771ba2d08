// The field that records how a person consented.
import { field, menu } from "../core/dom.js";

const METHODS = ["Signed form", "In person", "By email", "Online"];

/** `control.value` is the method, or "" for none. `collection` gives the notice that they agree to. */
export function consentField(collection, none) {
  const control = menu([["", none], ...METHODS.map((each) => [each.toLowerCase(), each])]);
  control.name = "consent";
  const notice = collection.consent_notice && `They agree to: ${collection.consent_notice}`;
  return { control, element: field("How they consented", control, notice) };
}
