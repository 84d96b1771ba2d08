// A question that must be answered before a change that is hard to take back.
import { button, h } from "../core/dom.js";

/**
 * Resolves to the label of the button that the user pressed. `confirm` is one label or several.
 * Cancel, Escape and leaving the view all resolve to "".
 */
export function ask({ title, text, confirm, extra, tone = "destructive", signal }) {
  if (signal.aborted) return Promise.resolve("");
  const dialog = h("dialog", { "aria-labelledby": "question", "aria-describedby": "question-text" });
  const cancel = Object.assign(button("Cancel", () => dialog.close()), { autofocus: true });
  const choices = [confirm].flat().map((label) => button(label, () => dialog.close(label), tone));
  dialog.append(h("div.stack", {},
    h("h2", { id: "question" }, title),
    h("p", { id: "question-text" }, text),
    extra,
    h("div.row.end", {}, cancel, choices)));
  return showDialog(dialog, signal);
}

/** Resolves to the dialog's return value once it closes. Leaving the view closes it. */
export function showDialog(dialog, signal) {
  document.body.append(dialog);
  dialog.showModal();
  signal.addEventListener("abort", () => dialog.close());
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}
