// The list of people, with search, and those among them who must enrol again.
import { addressOf, rememberOptions } from "../core/address.js";
import { json } from "../core/api.js";
import { field, form, h, heading, menu, textInput } from "../core/dom.js";
import { count, validityText } from "../core/format.js";
import { rememberAddress } from "../core/places.js";
import { PagedTable } from "../parts/paged-table.js";
import { badges, personCell } from "../parts/subject-labels.js";

const PAGE_SIZE = 50;

export async function peopleView({ caller, options, place, signal }) {
  const search = textInput({ type: "search", maxLength: 200, value: options.q ?? "" });
  const group = menu([["", "Everyone"], ["true", "Must enrol again"]]);
  group.value = options.needs_reenrolment === "true" ? "true" : "";
  const filters = () => ({ q: search.value.trim(), needs_reenrolment: group.value });
  const why = h("p.quiet", {},
    "These people's faces are from an earlier model, or cannot be read. One new photo each is enough.");

  const table = new PagedTable("People", ["Person", "Status", "Valid", "Faces"], {
    async fetchPage(cursor, signal) {
      const query = { ...filters(), limit: PAGE_SIZE, cursor };
      const page = await json("GET", "v1/subjects", { query, signal });
      return { ...page, items: page.subjects };
    },
    cells: (subject) => cellsOf(subject, caller.time_zone),
    summary(shown, { total }) {
      why.hidden = !group.value || !shown;
      if (shown) return `${shown < total ? `${shown} of ` : ""}${count(total, "person", "people")}`;
      if (filters().q) return "Nobody matches this search.";
      return group.value ? "Nobody needs to enrol again." : "Nobody is enrolled yet.";
    },
  }, signal);

  const controls = form("filters.search", () => table.reload(),
    field("Search by id or name", search), field("Show", group));
  controls.role = "search";
  controls.oninput = () => {
    rememberOptions("people", filters());
    rememberAddress("people");
    table.reloadSoon();
  };
  why.hidden = true;
  rememberAddress("people");
  await table.restore(place);
  return h("section.people", {},
    heading("People", h("a.button.small", { href: addressOf("enrol") }, "Enrol a person")),
    h("div.card.stack", {}, controls, why, table.element));
}

function cellsOf(subject, timeZone) {
  const { subject_id: id, name, faces, needs_reenrolment } = subject;
  const enrolAgain = { href: addressOf("enrol", { id }), ariaLabel: `New photo of ${id}` };
  return [
    personCell(id, name),
    h("div.badges", {}, badges(subject)),
    h("span.quiet", {}, validityText(subject, timeZone)),
    needs_reenrolment ? h("a", enrolAgain, "New photo") : h("span.quiet", {}, count(faces.length, "face")),
  ];
}
