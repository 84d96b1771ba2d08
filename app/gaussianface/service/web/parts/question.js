// A question that must be answered before a change that is hard to take back.
import { button, h } from "../core/dom.js";

/** Resolves to true only if the user presses `confirm`. Escape, or leaving the view, means no. */
export function ask({ title, text, confirm, extra, signal }) {
  if (signal.aborted) return Promise.resolve(false);
  const dialog = h("dialog", { "aria-labelledby": "question", "aria-describedby": "question-text" });
  const cancel = Object.assign(button("Cancel", () => dialog.close()), { autofocus: true });
  dialog.append(h("div.stack", {},
    h("h2", { id: "question" }, title),
    h("p", { id: "question-text" }, text),
    extra,
    h("div.row.end", {}, cancel, button(confirm, () => dialog.close("yes"), "destructive"))));
  document.body.append(dialog);
  dialog.showModal();
  signal.addEventListener("abort", () => dialog.close());
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
