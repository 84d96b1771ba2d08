// For somebody who is gone, or an id that is nobody's: erase them from the trail, and show the receipts.
import { subjectPath } from "../../core/api.js";
import { button, card, errorLine, fill, h, statusLine } from "../../core/dom.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { personLink, personText } from "../../parts/subject-labels.js";
import { Receipts } from "./receipts.js";

/** `uid` is that of the deleted person, if the address names one. */
export async function erasureCards({ api, caller, id, uid, trail, signal }) {
  if (caller.groups) return card("Not enrolled", h("p", {}, "This is nobody in this key's groups."));
  const [status, error, receipts] = [statusLine(), errorLine(), new Receipts(api, caller.time_zone)];
  const control = button("Erase from the trail", () => change(control, error, erase), "danger");

  // This route deletes nobody, so it is safe even if a new person has been given the id meanwhile.
  async function erase() {
    const text = `The entries stay, but no longer name ${id}. This cannot be undone.`;
    if (!(await ask({ title: "Erase this id from the trail?", text, confirm: "Erase", signal }))) return;
    await api.call("DELETE", `${subjectPath(id)}/trail`, { query: { if_uid: uid } }).finally(() => trail.reload());
    fill(status, "Erased.");
    await receipts.show([id]);
  }

  const [holder] = await Promise.all([uid && api.findSubject(id, signal), receipts.show([id])]);
  return [
    card(uid ? "Deleted" : "Not enrolled",
      h("p", {}, uid
        ? "This person has been deleted. Any entries in their trail name them until you erase them."
        : "Nobody is enrolled under this id. If somebody was, the trail may still name them."),
      holder && h("p", {}, "Their id has passed to ", personLink(holder, personText(holder)), ", who is not affected."),
      caller.role === "admin" && h("div.row", {}, control, status), error),
    receipts.element,
  ];
}
