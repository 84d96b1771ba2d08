// The list of people, with search and filters.
import { addressOf, rememberOptions } from "../core/address.js";
import { field, fill, form, h, heading, isolated, menu, textInput } from "../core/dom.js";
import { count, validityText } from "../core/format.js";
import { rememberList } from "../core/places.js";
import { PagedTable } from "../parts/paged-table.js";
import { personCell, personLink, stateTags } from "../parts/subject-labels.js";

const PAGE_SIZE = 50;
const ENROL_AGAIN = "needs_reenrolment";

/** Each with its label, and what to say when there is nobody. */
const SHOWN = {
  "": ["Everyone", "Nobody is enrolled yet."],
  active: ["Active", "Nobody is active."],
  locked: ["Locked", "Nobody is locked."],
  suspended: ["Suspended", "Nobody is suspended."],
  expired: ["Expired", "Nobody's end date has passed."],
  not_yet_valid: ["Not yet valid", "Nobody is waiting for their start date."],
  [ENROL_AGAIN]: ["Must enrol again", "Nobody needs to enrol again."],
};

export async function peopleView({ api, caller, options, place, signal }) {
  const search = textInput({ type: "search", maxLength: 200, value: options.q ?? "" });
  const group = textInput({ type: "search", value: options.group ?? "" });
  const shown = menu(Object.entries(SHOWN).map(([value, [label]]) => [value, label]));
  shown.value = options[ENROL_AGAIN] === "true" ? ENROL_AGAIN : Object.hasOwn(SHOWN, options.status) ? options.status : "";
  const filters = () => ({
    q: search.value.trim(),
    group: group.value.trim(),
    ...(shown.value === ENROL_AGAIN ? { [ENROL_AGAIN]: true } : { status: shown.value }),
  });
  const note = h("p.quiet");

  const table = new PagedTable("People", ["Person", "Status", "Valid", "Faces"], {
    async fetchPage(cursor, signal) {
      const page = await api.json("GET", "v1/subjects", { query: { ...filters(), limit: PAGE_SIZE, cursor }, signal });
      return { ...page, items: page.subjects };
    },
    cells: (subject) => cellsOf(subject, caller.time_zone),
    summary(rows, { total }) {
      const { q } = filters();
      fill(note, rows
        ? shown.value === ENROL_AGAIN && "These people have no face that the current model can use. One new photo each is enough."
        : q && personLink(q, `Was the id “${q}” deleted? See its trail and proof of erasure`));
      if (rows) return `${rows < total ? `${rows} of ` : ""}${count(total, "person", "people")}`;
      if (filters().group) return "Nobody matches. A group's name must be typed whole, with its capitals.";
      return q ? "Nobody matches this search." : SHOWN[shown.value][1];
    },
  }, signal);

  const controls = form("filters.search", () => table.reload(),
    field("Search by id or name", search), field("Show", shown), field("Group", group));
  controls.role = "search";
  controls.oninput = () => {
    rememberOptions("people", filters());
    rememberList("people");
    table.reloadSoon();
  };
  rememberList("people");
  await table.restore(place);
  return h("section.people", {},
    heading("People", h("a.button.small", { href: addressOf("enrol") }, "Enrol a person")),
    h("div.card.stack", {}, controls, table.element, note));
}

function cellsOf(subject, timeZone) {
  const { subject_id: id, name, faces, groups, needs_reenrolment } = subject;
  const enrolAgain = { href: addressOf("enrol", { id }), ariaLabel: `New photo of ${id}` };
  return [
    personCell(id, name),
    h("div.tags", {}, stateTags(subject), groups.map((each) => h("span.tag.group", {}, isolated(each)))),
    h("span.quiet", {}, validityText(subject, timeZone)),
    needs_reenrolment ? h("a", enrolAgain, "New photo") : h("span.quiet", {}, count(faces.length, "face")),
  ];
}
