// The audit trail, with its filters and its download.
import { addressOf, rememberOptions } from "../core/address.js";
import { button, errorLine, field, fill, form, h, heading, menu, textInput } from "../core/dom.js";
import { saveFile } from "../core/download.js";
import { clockTime } from "../core/format.js";
import { Latest } from "../core/requests.js";
import { keyName } from "../parts/key-labels.js";
import { personLink, personText } from "../parts/subject-labels.js";
import { trailTable } from "../parts/trail-table.js";
import { ACTIONS, CHANGES, REFUSALS, WITHOUT_A_FACE } from "../parts/trail-words.js";
import { dateFault, dateInput } from "../parts/validity-fields.js";

const PAGE_SIZE = 50;
const ANY = ["", "Any"];
const DOWNLOAD = "Download CSV";

export async function trailView({ api, caller, options, place, signal }) {
  const timeZone = caller.time_zone;
  const { keys } = await api.json("GET", "v1/audit/keys", { signal });
  const [since, until] = [dateInput("since"), dateInput("until")];
  const fields = Object.entries({
    since: ["From", since],
    until: ["To", until],
    decision: ["Result", resultMenu()],
    key: ["Door or key", menu([ANY, ...keyChoices(keys)])],
    action: ["Action", menu([ANY, ...Object.entries(ACTIONS)])],
    subject_id: ["Whole subject id", textInput()],
  });
  const named = keys.find(({ name }) => name === options.key) ?? keys.find(({ name }) => name && name.toLowerCase() === options.key?.toLowerCase());
  const asked = { ...options, ...(named && { key: named.name }) };
  for (const [name, [, control]] of fields) preset(control, asked[name] ?? "");
  const { uid } = options;
  const filters = () => ({ ...Object.fromEntries(fields.map(([name, [, { value }]]) => [name, value.trim()])), uid });
  const table = trailTable({ api, filters, limit: PAGE_SIZE, timeZone, keys, signal });
  const [downloading, error] = [new Latest(signal), errorLine()];

  /** Why the filters cannot be used, or "". A filter is never ignored. */
  function fault() {
    const { key } = filters();
    return dateFault("From", since) || dateFault("To", until)
      || (until.value && since.value > until.value && "“From” is after “To”. Swap the two dates.")
      || (key && !keys.some((each) => [each.key_id, each.name].includes(key)) && `No key is called “${key}”.`);
  }

  function update() {
    rememberOptions("trail", filters());
    if (fault()) table.explain(fault());
    else table.reloadSoon();
  }

  // The file is saved only once it has all arrived, so that a part cannot pass for the whole.
  const download = button(DOWNLOAD, async () => {
    if (downloading.running) return;
    if (fault()) return update();
    fill(error);
    fill(download, "Downloading…");
    await downloading.run(async (signal) => {
      saveFile(await api.call("GET", "v1/audit", { query: filters(), accept: "text/csv", signal }), "audit.csv");
    }, (problem) => fill(error, `Nothing was saved. ${problem.message}`));
    fill(download, DOWNLOAD);
  }, "small");

  const controls = form("filters", update, fields.map(([, [label, control]]) => field(label, control)));
  Object.assign(controls, { role: "search", noValidate: true, oninput: update });
  for (const input of [since, until]) { // A half-typed date sends no input event.
    let wasHalfTyped = false;
    input.onkeyup = () => {
      if (input.validity.badInput !== wasHalfTyped) update();
      wasHalfTyped = input.validity.badInput;
    };
  }
  if (fault()) table.explain(fault());
  else await table.restore(place);

  // The address is worked out at each press, since the door and the day may both have changed.
  function refusedToday() {
    const { date: today } = clockTime(Date.now(), timeZone);
    return addressOf("trail", { since: today, until: today, decision: "refused", key: filters().key });
  }

  const refused = h("a.button.small", { href: refusedToday() }, "Refused today");
  refused.onclick = () => {
    refused.href = refusedToday();
    if (refused.hash === location.hash) update(); // The browser would do nothing.
  };
  return h("section.trail", {},
    heading("Trail", h("div.row", {}, refused, download)),
    h("div.card.stack", {}, error, uid && await onePersonNote(api, uid, signal), controls, table.element));
}

async function onePersonNote(api, uid, signal) {
  const subject = await api.findBy({ uid }, signal);
  return h("p", {}, "Only the entries of ", subject ? personLink(subject, personText(subject)) : "one deleted person", ". ",
    h("a", { href: addressOf("trail") }, "Show everybody's"));
}

function resultMenu() {
  const group = (label, decisions) =>
    h("optgroup", { label }, Object.entries(decisions).map(([code, [text]]) => new Option(text, code)));
  const choices = menu([ANY, ["match", "Match"], ["refused", "Refused, for any reason"]]);
  choices.append(group("Admitted with no face", WITHOUT_A_FACE), group("Refused, for one reason", REFUSALS), group("Changes", CHANGES));
  return choices;
}

/** The keys of one name are one door, so they are one choice. */
function keyChoices(keys) {
  const inUse = new Set(keys.filter(({ revoked }) => !revoked).map(({ key_id: id, name }) => name ?? id));
  return [...new Map(keys.map(({ key_id: id, name }) => [name ?? id, `${keyName(id, name)}${inUse.has(name ?? id) ? "" : " (revoked)"}`]))];
}

/** A link may name a choice that the menu lacks, and must not then show every entry. */
function preset(control, value) {
  control.value = value;
  if (control.selectedIndex === -1) control.add(new Option(value, value, true, true));
}
