// One person: their state, details, faces and trail.
import { addressOf } from "../core/address.js";
import { findSubject } from "../core/api.js";
import { card, fill, h, heading, isolated } from "../core/dom.js";
import { notify } from "../core/notice.js";
import { lastAddress } from "../core/places.js";
import { sendAndCheck } from "../core/requests.js";
import { badges } from "../parts/subject-labels.js";
import { trailTable } from "../parts/trail-table.js";
import { accessCard } from "./person/access.js";
import { deletionCard, erasureCard } from "./person/deletion.js";
import { detailsCard } from "./person/details.js";
import { facesCard } from "./person/faces.js";

const TRAIL_PAGE_SIZE = 15;

export async function personView({ caller, options: { id = "" }, signal }) {
  const timeZone = caller.time_zone;
  const first = await findSubject(id, signal);
  const filters = () => ({ subject_id: id });
  const trail = trailTable({ filters, limit: TRAIL_PAGE_SIZE, timeZone, onePerson: true, signal });
  const trailCard = card("Trail", trail.element,
    h("a", { href: addressOf("trail", filters()) }, "Filter or download this trail"));
  const back = h("a.back", { href: lastAddress("people") }, "Back to people");
  trail.reload();
  if (!first) {
    return h("section.person", {}, back, heading(isolated(id)),
      h("div.columns.even", {}, erasureCard(id, trail, signal), trailCard));
  }

  // What each card works with. `apply` sends a change, and then shows the state that it left.
  const person = {
    id, timeZone, signal, reload, subject: first,
    apply: (send, isDone) => sendAndCheck(send, reload, isDone),
  };
  const cards = [accessCard, detailsCard, facesCard, deletionCard].map((build) => build(person));
  const [title, state] = [h("span"), h("div.badges")];

  function show() {
    fill(title, isolated(person.subject.name ?? id));
    fill(state, badges(person.subject));
    for (const each of cards) each.show?.(person.subject);
  }

  async function reload() {
    const subject = await findSubject(id);
    if (subject) {
      person.subject = subject;
      show();
      trail.reload();
    } else {
      notify(`${id} is deleted.`);
      if (!signal.aborted) location.replace(lastAddress("people"));
    }
    return subject;
  }

  show();
  return h("section.person", {}, back, heading(title, state),
    h("div.columns.even", {}, h("div.stack", {}, cards.map((each) => each.element)), trailCard));
}
