// Show an error beside the field that it is about. A control's `name` is the API's for that field.
import { h } from "./dom.js";

/** Returns false if `form` shows no such field. The error goes when the form is edited or sent. */
export function showBesideField(form, { field, message, link }) {
  const control = field && form?.querySelector(`[name="${CSS.escape(field)}"]`);
  if (!control?.offsetParent) return false;
  clearFieldErrors(form);
  const line = h("p.error.beside", { role: "alert", id: `${control.id}-error` }, message, link && [" ", link]);
  control.after(line);
  control.setAttribute("aria-errormessage", line.id);
  control.ariaInvalid = "true";
  control.focus({ preventScroll: true });
  control.parentElement.scrollIntoView({ block: "nearest" });
  form.addEventListener("input", () => clearFieldErrors(form), { once: true });
  return true;
}

export function clearFieldErrors(form) {
  for (const line of form?.querySelectorAll(".error.beside") ?? []) {
    line.previousElementSibling.ariaInvalid = null;
    line.remove();
  }
}
