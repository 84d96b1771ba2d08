// For an id that is not enrolled: erase it from the trail, and show what was erased before.
import { subjectPath } from "../../core/api.js";
import { button, card, errorLine, fill, h, statusLine } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { spelledOut } from "../../core/wording.js";
import { ask } from "../../parts/question.js";

const KINDS = {
  deleted: "The person and all their faces were deleted",
  face_deleted: "One face was deleted",
  trail_erased: "The id was erased from the trail",
  consent_withdrawn: "Consent was withdrawn, and the faces were deleted",
};

export async function erasureCard({ api, caller, id, trail, signal }) {
  const about = h("p", {}, "Nobody is enrolled under this id. If somebody was, the trail may still name them.");
  if (caller.groups) return card("Not enrolled", h("p", {}, "Nobody in this key's groups is enrolled under this id."));
  const [status, error, proof] = [statusLine(), errorLine(), h("ul.items")];
  const control = button("Erase from the trail", () => change(control, error, erase), "danger");

  async function showProof() {
    const { erasures } = await api.json("GET", "v1/erasures", { query: { subject_id: id }, signal });
    fill(proof, erasures.length ? erasures.map(row) : h("li.quiet", {}, "No erasure is on record for this id."));
  }

  const row = ({ id: receipt, kind, time }) => h("li", {}, h("div.who", {},
    KINDS[kind] ?? spelledOut(kind),
    h("small", {}, `${timeText(time, caller.time_zone)} (${caller.time_zone}) · receipt ${receipt}`)));

  // This route deletes nobody, so it is safe even if a new person has been given the id meanwhile.
  async function erase() {
    const text = `The entries stay, but no longer name ${id}. This cannot be undone.`;
    if (!(await ask({ title: "Erase this id from the trail?", text, confirm: "Erase", signal }))) return;
    await api.call("DELETE", `${subjectPath(id)}/trail`).finally(() => trail.reload());
    fill(status, "Erased.");
    await showProof();
  }

  await showProof();
  return h("div.stack", {},
    card("Not enrolled", about, h("div.row", {}, control, status), error),
    card("Proof of erasure", proof,
      h("small", {}, "The service keeps these without the id itself, so they show only to somebody who knows it.")));
}
