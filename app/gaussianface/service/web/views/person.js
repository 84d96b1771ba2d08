// One person: their state, badges, faces, details, consent and trail.
import { addressOf, rememberOptions } from "../core/address.js";
import { Problem, subjectPath } from "../core/api.js";
import { card, fill, h, heading, isolated } from "../core/dom.js";
import { notify } from "../core/notice.js";
import { backLink, returnToList } from "../core/places.js";
import { sendAndCheck } from "../core/requests.js";
import { ID_PASSED_ON } from "../core/wording.js";
import { stateTags } from "../parts/subject-labels.js";
import { trailTable } from "../parts/trail-table.js";
import { accessCard } from "./person/access.js";
import { badgesCard } from "./person/badges.js";
import { deletionCard } from "./person/deletion.js";
import { detailsCard } from "./person/details.js";
import { erasureCards } from "./person/erasure.js";
import { facesCard } from "./person/faces.js";
import { newIdCard } from "./person/new-id.js";
import { privacyCard } from "./person/privacy.js";
import { receiptsCard } from "./person/receipts.js";
import { summaryCard } from "./person/summary.js";

const TRAIL_PAGE_SIZE = 15;
const CARDS = [accessCard, facesCard, badgesCard, detailsCard, privacyCard, receiptsCard, newIdCard, deletionCard];

/** The address names them by `uid`, `badge` or `id`. From then on, the page is about that `uid`. */
export async function personView({ api, caller, collection, options, signal }) {
  const [timeZone, { badge, id = "" }] = [caller.time_zone, options];
  const wanted = options.uid ? { uid: options.uid } : badge && { badge };
  const first = await (wanted ? api.findBy(wanted, signal) : api.findSubject(id, signal));
  if (!first && badge) throw new Problem({ detail: `Nobody holds the badge ${badge}.` });
  const uid = first?.uid ?? options.uid;
  const filters = () => (uid ? { uid } : { subject_id: id });
  const trail = trailTable({ api, filters, limit: TRAIL_PAGE_SIZE, timeZone, onePerson: true, signal });
  const trailCard = card("Trail", trail.element,
    h("a", { href: addressOf("trail", filters()) }, "Filter or download this trail"));
  const page = (title, cards) => h("section.person", {}, backLink("people", "Back to people"), title,
    h("div.columns.even", {}, h("div.stack", {}, cards), trailCard));
  trail.reload();
  if (!first) return page(heading(isolated(id)), await erasureCards({ api, caller, id, uid, trail, signal }));

  // What each card works with. `send` reaches only the person on this page, even if their id has
  // passed to another since. `apply` sends a change, and then shows the state that it left.
  const person = {
    api, caller, collection, timeZone, signal, reload, subject: first,
    send: (method, { path = "", query, json }) =>
      api.call(method, subjectPath(person.subject.subject_id) + path, { json, query: { ...query, if_uid: uid } }),
    apply: (send, isDone) => sendAndCheck(send, reload, isDone),
  };
  const cards = (caller.role === "viewer" ? [summaryCard, receiptsCard] : CARDS).map((build) => build(person));
  const [title, state] = [h("span"), h("div.tags")];

  async function show() {
    const { subject } = person;
    if (!signal.aborted) rememberOptions("person", { id: subject.subject_id, uid });
    fill(title, isolated(subject.name ?? subject.subject_id));
    fill(state, stateTags(subject));
    await Promise.all(cards.map((each) => each.show?.(subject)));
  }

  async function reload() {
    const [subject, lastId] = [await api.findBy({ uid }), person.subject.subject_id];
    if (subject) {
      person.subject = subject;
      trail.reload();
      await show();
    } else if (await api.findSubject(lastId)) {
      throw new Problem({ detail: ID_PASSED_ON });
    } else {
      notify(`Nobody is enrolled as ${lastId} any more.`);
      if (!signal.aborted) returnToList("people", { replace: true });
    }
    return subject;
  }

  await show();
  return page(heading(title, state), cards.map((each) => each.element));
}
