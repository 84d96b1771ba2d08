// A dialog that shows a secret once. It covers the view, so no second secret can replace it unseen.
import { button, field, fill, h, isolated, statusLine } from "../core/dom.js";
import { showDialog } from "./question.js";
import { warningList } from "./verdict.js";

/** Resolves when the user has pressed Done, or has left the view. */
export function showSecret({ title, name, label = "Secret", secret, advice, warnings = [], signal }) {
  const input = h("textarea.secret", { value: secret, readOnly: true, rows: Math.ceil(secret.length / 28) });
  input.onfocus = () => input.select();
  const status = statusLine();
  async function copy() {
    try {
      await navigator.clipboard.writeText(secret);
      fill(status, "Copied.");
    } catch { // Browsers offer the clipboard only over HTTPS or at localhost.
      input.focus();
      fill(status, "It is selected: copy it by hand.");
    }
  }
  const dialog = h("dialog", { "aria-labelledby": "secret-title", "aria-describedby": "secret-advice" },
    h("div.stack", {},
      h("h2", { id: "secret-title" }, `${title}: `, isolated(name)),
      h("p", { id: "secret-advice" }, h("b", {}, "Copy it now. It is never shown again. "), advice),
      field(label, input),
      warningList(warnings),
      h("div.row", {}, button("Copy", copy, "primary"), button("Done", () => dialog.close()), status)));
  dialog.onkeydown = (event) => {
    if (event.key === "Escape") event.preventDefault(); // A slip would lose the secret.
  };
  return showDialog(dialog, signal);
}
