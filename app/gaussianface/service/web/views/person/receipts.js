// The receipts for what was erased under an id. They stay when the id is used again.
import { addressOf } from "../../core/address.js";
import { card, fill, h } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { spelledOut } from "../../core/wording.js";

const KINDS = {
  deleted: "The person and all their faces were deleted",
  face_deleted: "One face was deleted",
  trail_erased: "The id was erased from the trail",
  consent_withdrawn: "Consent was withdrawn, and the faces were deleted",
};

export class Receipts {
  #list = h("ul.items");
  element = card("Proof of erasure", this.#list,
    h("small", {}, "These cover everybody who has had the id. They are kept without the id itself, so they show only to somebody who knows it."));

  constructor(api, timeZone) {
    Object.assign(this, { api, timeZone });
  }

  /** Resolves to how many there are. `since` is when the id's present holder was added. */
  async show(ids, since) {
    const pages = await Promise.all(ids.map((id) => this.api.json("GET", "v1/erasures", { query: { subject_id: id } })));
    const receipts = pages.flatMap(({ erasures }, index) => erasures.map((each) => ({ ...each, subjectId: ids[index] })))
      .sort((a, b) => new Date(a.time) - new Date(b.time));
    const rows = receipts.map((each) => this.#row(each, since));
    fill(this.#list, rows.length ? rows : h("li.quiet", {}, "No erasure is on record for this id."));
    return rows.length;
  }

  #row({ id, kind, time, subjectId }, since) {
    // A person who is here has not been deleted, so such a receipt is another's whenever it was made.
    const anothers = since && (new Date(time) < new Date(since) || ["deleted", "trail_erased"].includes(kind));
    const whose = anothers && h("a", { href: addressOf("trail", { subject_id: subjectId }) }, `Somebody else who had the id ${subjectId}`);
    return h("li", {}, h("div.who", {},
      whose,
      KINDS[kind] ?? spelledOut(kind),
      h("small", {}, `${timeText(time, this.timeZone)} (${this.timeZone}) · receipt ${id}`)));
  }
}

/** On the page of somebody who exists, it shows only if there is a receipt. */
export function receiptsCard({ api, caller, timeZone }) {
  const receipts = new Receipts(api, timeZone);
  const { element } = receipts;
  element.hidden = true;

  async function show({ subject_id: id, former_ids: formerIds, created_at: since }) {
    if (!caller.groups) element.hidden = !(await receipts.show([...new Set([id, ...formerIds])], since));
  }

  return { element, show };
}
