// The report by which a site accepts its doors, laid out for printing.
import { rememberOptions } from "../core/address.js";
import { button, errorLine, facts, field, fill, form, h, heading, isolated } from "../core/dom.js";
import { count, oneIn, timeText } from "../core/format.js";
import { backLink } from "../core/places.js";
import { Latest } from "../core/requests.js";
import { reasonText } from "../parts/trail-words.js";
import { dateFault, dateInput } from "../parts/validity-fields.js";
import { adviceText, doorName, stateTag } from "./doors/labels.js";

const METHOD = [
  "A visit is one person's tries in a row. The first-try rate leaves out unknown badges, and people whom a rule stopped. "
    + "It counts strangers and passers-by as refusals, so let only enrolled people use the doors in this period.",
  "Time to open runs from the start of the check to the match. It is the median over people, and leaves out the lock's own delay.",
  "The intervals allow for the same people coming again. They narrow as more people take part. "
    + "A door's own comparisons are too few to confirm a low false-match rate, and can only show that it is far off.",
];

export async function acceptanceView({ api, caller, collection, options, signal }) {
  const [since, until] = ["since", "until"].map((name) => Object.assign(dateInput(name), { value: options[name] ?? "" }));
  const [report, error, loading] = [h("div.stack"), errorLine(), new Latest(signal)];
  const at = (time) => timeText(time, caller.time_zone).slice(0, -3);

  function load() {
    const query = { since: since.value, until: until.value };
    loading.cancel();
    fill(report);
    fill(error, dateFault("From", since) || dateFault("To", until)
      || (until.value && since.value > until.value && "“From” is after “To”. Swap the two dates."));
    if (error.textContent) return;
    rememberOptions("acceptance", query);
    return loading.run(async (signal) => {
      const { doors, model, ...period } = await api.json("GET", "v1/doors/acceptance", { query, signal });
      fill(report,
        h("div.card", {}, facts({
          "Site": isolated(collection.display_name ?? collection.collection_id),
          "Period": `${at(period.since)} to ${at(period.until)} (${caller.time_zone})`,
          "Model": model,
        })),
        doors.length ? doors.map(doorSection) : h("p.card", {}, "No door was used in this period."),
        h("section.card.stack", {}, h("h2", {}, "How to read it"), METHOD.map((text) => h("p.hint", {}, text)),
          h("div.signatures", {}, ["Installed by", "Accepted by", "Date"].map((label) => h("small", {}, label)))));
    }, (problem) => fill(error, problem.message));
  }

  await load();
  const dates = form("fields.card.screen-only", load, field("From", since, "By default, a week back."), field("To", until));
  Object.assign(dates, { noValidate: true, oninput: load });
  return h("section.acceptance", {}, backLink("doors", "Back to doors"),
    heading("Acceptance report", button("Print", () => print(), "primary.screen-only")),
    h("div.stack", {}, dates, error, report));
}

const percent = (share) => `${(100 * share).toLocaleString("en", { maximumSignificantDigits: share < 0.1 ? 2 : 3 })}%`;
const seconds = (value) => `${value.toFixed(2)} s`;
const interval = ({ low, high }, text) => (low === null ? "Too few people" : `${text(low)} to ${text(high)}`);

const shareRow = (label, share) =>
  [label, `${percent(share.value)} (${share.count.toLocaleString("en")} of ${share.total.toLocaleString("en")})`, interval(share, percent)];

function thresholdRows({ fmr, latest, lowest, highest, others_above: others }) {
  return [
    [`Threshold for ${oneIn(fmr)} strangers`, latest.toFixed(2), lowest === highest ? "It did not change" : `Ranged from ${lowest.toFixed(2)} to ${highest.toFixed(2)}`],
    others && shareRow("Other people's faces that reach it", others),
  ];
}

function doorSection(door) {
  const rows = [
    door.first_try && shareRow("Passed at the first try", door.first_try),
    door.seconds && ["Time to open", seconds(door.seconds.value), interval(door.seconds, seconds)],
    ...Object.entries(door.reasons).map(([code, share]) => shareRow(`Refused: ${reasonText(code).toLowerCase()}`, share)),
    ...door.thresholds.flatMap(thresholdRows),
  ].filter(Boolean);
  const notes = [
    `${door.complete ? "" : "The latest "}${count(door.tries, "try", "tries")}.`,
    door.people > 0 && `${count(door.people, "person", "people")} had their face checked.`,
    door.badge_alone > 0 && `${door.badge_alone} passed by badge alone.`,
    door.door_opened > 0 && `${door.door_opened} passed with no face during an outage.`,
  ];
  return h("section.card.stack", { "aria-label": doorName(door) },
    h("div.row", {}, h("h2", {}, isolated(doorName(door))), stateTag(door)),
    h("p", {}, door.tries ? notes.filter(Boolean).join(" ") : "It was not tried in this period."),
    door.advice && h("p.advice", {}, adviceText(door.advice)),
    rows.length > 0 && h("table.figures", {},
      h("thead", {}, h("tr", {}, ["Figure", "Measured", "95% interval"].map((text) => h("th", { scope: "col" }, text)))),
      h("tbody", {}, rows.map(([label, ...cells]) => h("tr", {}, h("th", { scope: "row" }, label), cells.map((text) => h("td", {}, text)))))));
}
