// One person: their state, details, faces, consent and trail.
import { addressOf } from "../core/address.js";
import { Problem, subjectPath } from "../core/api.js";
import { card, fill, h, heading, isolated } from "../core/dom.js";
import { notify } from "../core/notice.js";
import { listAddress } from "../core/places.js";
import { sendAndCheck } from "../core/requests.js";
import { stateTags } from "../parts/subject-labels.js";
import { trailTable } from "../parts/trail-table.js";
import { accessCard } from "./person/access.js";
import { deletionCard } from "./person/deletion.js";
import { detailsCard } from "./person/details.js";
import { erasureCard } from "./person/erasure.js";
import { facesCard } from "./person/faces.js";
import { newIdCard } from "./person/new-id.js";
import { privacyCard } from "./person/privacy.js";

const TRAIL_PAGE_SIZE = 15;

export async function personView({ api, caller, collection, options: { id = "" }, signal }) {
  const timeZone = caller.time_zone;
  const first = await api.findSubject(id, signal);
  const filters = () => ({ subject_id: id });
  const trail = trailTable({ api, filters, limit: TRAIL_PAGE_SIZE, timeZone, onePerson: true, signal });
  const trailCard = card("Trail", trail.element,
    h("a", { href: addressOf("trail", filters()) }, "Filter or download this trail"));
  const back = h("a.back", { href: listAddress("people") }, "Back to people");
  trail.reload();
  if (!first) {
    const erasure = await erasureCard({ api, caller, id, trail, signal });
    return h("section.person", {}, back, heading(isolated(id)), h("div.columns.even", {}, erasure, trailCard));
  }

  // What each card works with. `send` reaches only the person on this page, even if their id has
  // passed to another since. `apply` sends a change, and then shows the state that it left.
  const person = {
    api, collection, id, timeZone, signal, reload, subject: first,
    send: (method, { path = "", query, json }) =>
      api.call(method, subjectPath(id) + path, { json, query: { ...query, if_created_at: first.created_at } }),
    apply: (send, isDone) => sendAndCheck(send, reload, isDone),
  };
  const cards = [accessCard, detailsCard, facesCard, privacyCard, newIdCard, deletionCard].map((build) => build(person));
  const [title, state] = [h("span"), h("div.tags")];

  function show() {
    fill(title, isolated(person.subject.name ?? id));
    fill(state, stateTags(person.subject));
    for (const each of cards) each.show?.(person.subject);
  }

  async function reload() {
    const subject = await api.findSubject(id);
    if (subject && subject.created_at !== first.created_at) {
      throw new Problem({ detail: `The id ${id} has passed to somebody else. Open them from the list of people.` });
    }
    if (subject) {
      person.subject = subject;
      show();
      trail.reload();
    } else {
      notify(`Nobody is enrolled as ${id} any more.`);
      if (!signal.aborted) location.replace(back.href);
    }
    return subject;
  }

  show();
  return h("section.person", {}, back, heading(title, state),
    h("div.columns.even", {}, h("div.stack", {}, cards.map((each) => each.element)), trailCard));
}
