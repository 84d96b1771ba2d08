// The list of people, with search and filters.
import { addressOf, rememberOptions } from "../core/address.js";
import { field, fill, form, h, heading, isolated, menu, textInput } from "../core/dom.js";
import { count, validityText } from "../core/format.js";
import { rememberList } from "../core/places.js";
import { listText } from "../parts/list-input.js";
import { PagedTable } from "../parts/paged-table.js";
import { addressFor, mustEnrolAgain, personCell, personLink, stateTags } from "../parts/subject-labels.js";

const PAGE_SIZE = 50;
const LINKS = { invitations: "Invitations", add: "Add with no face", enrol: "Enrol a person" };
const ENROL_AGAIN = "needs_reenrolment";

/** Each with its label, what to say when there is nobody, and the service's filters. */
const SHOWN = {
  "": ["Everyone", "Nobody is enrolled yet.", {}],
  active: ["Active", "Nobody is active.", { state: "active", locked: false }],
  invited: ["No face yet", "Nobody is waiting to enrol.", { state: "invited" }],
  locked: ["Locked", "Nobody is locked.", { locked: true }],
  suspended: ["Suspended", "Nobody is suspended.", { status: "suspended" }],
  expired: ["Expired", "Nobody's end date has passed.", { status: "expired" }],
  not_yet_valid: ["Not yet valid", "Nobody is waiting for their start date.", { status: "not_yet_valid" }],
  consent_withdrawn: ["Consent withdrawn", "Nobody has withdrawn consent.", { state: "consent_withdrawn" }],
  [ENROL_AGAIN]: ["Must enrol again", "Nobody needs to enrol again.", { state: "active", [ENROL_AGAIN]: true }],
};

export async function peopleView({ api, caller, options, place, signal }) {
  const search = textInput({ type: "search", maxLength: 200, value: options.q ?? "" });
  const group = textInput({ type: "search", value: options.group ?? "" });
  const shown = menu(Object.entries(SHOWN).map(([value, [label]]) => [value, label]));
  shown.value = options[ENROL_AGAIN] === "true" ? ENROL_AGAIN : Object.hasOwn(SHOWN, options.status) ? options.status : "";
  const typed = () => ({ q: search.value.trim(), group: group.value.trim() });
  const note = h("p.quiet");

  const table = new PagedTable("People", ["Person", "Status", "Valid", "Faces"], {
    async fetchPage(cursor, signal) {
      const query = { ...typed(), ...SHOWN[shown.value][2], limit: PAGE_SIZE, cursor };
      const page = await api.json("GET", "v1/subjects", { query, signal });
      return { ...page, items: page.subjects };
    },
    cells: (subject) => cellsOf(subject, caller),
    summary(rows, { total }) {
      const { q } = typed();
      fill(note, rows
        ? shown.value === ENROL_AGAIN && "These people have no face that the current model can use. One new photo each is enough."
        : q && personLink({ subject_id: q }, `Was the id “${q}” deleted? See its trail and proof of erasure`));
      if (rows) return `${rows < total ? `${rows} of ` : ""}${count(total, "person", "people")}`;
      if (typed().group) return "Nobody matches. A group's name must be typed whole, with its capitals.";
      return q ? "Nobody matches this search." : SHOWN[shown.value][1];
    },
  }, signal);

  const controls = form("filters.search", () => table.reload(),
    field("Search by name, id, badge or email", search), field("Show", shown), field("Group", group));
  controls.role = "search";
  controls.oninput = () => {
    rememberOptions("people", { ...typed(), status: shown.value });
    rememberList("people");
    table.reloadSoon();
  };
  rememberList("people");
  await table.restore(place);
  return h("section.people", {},
    heading("People", h("div.row", {}, Object.entries(caller.role === "viewer" ? { invitations: LINKS.invitations } : LINKS).map(([view, label]) => h("a.button.small", { href: addressOf(view) }, label)))),
    h("div.card.stack", {}, controls, table.element, note));
}

function cellsOf(subject, { role, time_zone: timeZone }) {
  const { subject_id: id, faces, groups, badges } = subject;
  const enrolAgain = { href: addressFor("enrol", subject), ariaLabel: `New photo of ${id}` };
  const held = badges.length ? [badges.length > 1 ? "Badges " : "Badge ", isolated(listText(badges))] : "No badge";
  return [
    personCell(subject, !subject.id_is_badge && held),
    h("div.tags", {}, stateTags(subject), groups.map((each) => h("span.tag.group", {}, isolated(each)))),
    h("span.quiet", {}, validityText(subject, timeZone)),
    mustEnrolAgain(subject) && role === "admin" ? h("a", enrolAgain, "New photo") : h("span.quiet", {}, count(faces.length, "face")),
  ];
}
