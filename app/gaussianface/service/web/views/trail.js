// The audit trail, with its filters and its download.
import { rememberOptions } from "../core/address.js";
import { call } from "../core/api.js";
import { button, errorLine, field, fill, form, h, heading, menu, textInput } from "../core/dom.js";
import { Latest } from "../core/requests.js";
import { ACTIONS, DECISIONS, trailTable } from "../parts/trail-table.js";
import { dateInput } from "../parts/validity-fields.js";

const PAGE_SIZE = 50;
const ANY = ["", "Any"];
const DOWNLOAD = "Download CSV";
const URL_LIFETIME_MS = 60_000;

export function trailView({ caller, options, signal }) {
  const fields = Object.entries({
    since: ["From", dateInput()],
    until: ["To", dateInput()],
    action: ["Action", menu([ANY, ...Object.entries(ACTIONS)])],
    decision: ["Result", menu([ANY, ...Object.entries(DECISIONS).map(([code, [label]]) => [code, label])])],
    subject_id: ["Whole subject id", textInput()],
    key: ["Key's name or id", textInput()],
  });
  for (const [name, [, control]] of fields) preset(control, options[name] ?? "");
  const filters = () => Object.fromEntries(fields.map(([name, [, { value }]]) => [name, value.trim()]));
  const table = trailTable({ filters, limit: PAGE_SIZE, timeZone: caller.time_zone, signal });
  const [downloading, error] = [new Latest(signal), errorLine()];

  // The file is saved only once it has all arrived, so that a part cannot pass for the whole.
  const download = button(DOWNLOAD, async () => {
    if (downloading.running || !controls.reportValidity()) return;
    fill(error);
    fill(download, "Downloading…");
    await downloading.run(
      async (signal) => save(await call("GET", "v1/audit", { query: filters(), accept: "text/csv", signal })),
      (problem) => fill(error, `Nothing was saved. ${problem.message}`),
    );
    fill(download, DOWNLOAD);
  }, "small");

  const controls = form("filters", () => table.reload(),
    fields.map(([, [label, control]]) => field(label, control)));
  controls.role = "search";
  controls.oninput = () => {
    rememberOptions("trail", filters());
    table.reloadSoon();
  };
  table.reload();
  return h("section.trail", {}, heading("Trail", download), h("div.card.stack", {}, error, controls, table.element));
}

/** A link may name a result that the menu lacks, and must not then show every entry. */
function preset(control, value) {
  control.value = value;
  if (control.selectedIndex === -1) control.add(new Option(value, value, true, true));
}

function save(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: "audit.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MS);
}
