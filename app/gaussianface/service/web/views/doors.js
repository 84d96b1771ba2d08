// Each door: whether anything needs doing, and what.
import { addressOf } from "../core/address.js";
import { errorLine, facts, fill, h, heading, isolated, statusLine } from "../core/dom.js";
import { clockTime, count, oneIn, timeText } from "../core/format.js";
import { Latest } from "../core/requests.js";
import { reasonText } from "../parts/trail-words.js";
import { STATES, adviceText, doorName, stateTag } from "./doors/labels.js";
import { measuredDetails } from "./doors/measured.js";

const REFRESH_MILLISECONDS = 15_000;
const WEEK_MILLISECONDS = 7 * 86_400_000;
const MOST_REASONS = 4;

export async function doorsView(context) {
  const { api, caller, signal } = context;
  const [summary, error, list, loading] = [statusLine(), errorLine(), h("div.columns.even"), new Latest(signal)];
  const cards = new Map(); // By name. They are kept, so that a refresh closes nothing and drops no focus.

  const load = () => loading.run(async (signal) => {
    const { doors } = await api.json("GET", "v1/doors", { signal });
    const rank = ({ state }) => Object.keys(STATES).indexOf(state);
    const elements = doors.sort((a, b) => rank(a) - rank(b)).map((door) => {
      if (!cards.has(door.name)) cards.set(door.name, doorCard(context, door));
      return cards.get(door.name)(door);
    });
    if (elements.length !== list.children.length || elements.some((each, index) => each !== list.children[index])) fill(list, elements);
    if (summary.textContent !== summaryOf(doors)) fill(summary, summaryOf(doors));
    fill(error);
  }, (problem) => {
    for (const part of [summary, list]) fill(part); // An old "Working" must not stay.
    fill(error, `The doors' state is not known. ${problem.message}`);
  });

  await load();
  const timer = setInterval(() => document.hidden || loading.running || load(), REFRESH_MILLISECONDS);
  if (signal.aborted) clearInterval(timer);
  signal.addEventListener("abort", () => clearInterval(timer));
  return h("section.doors", {},
    heading("Doors", h("div.row", {},
      h("a.button.small", { href: addressOf("acceptance") }, "Acceptance report"),
      caller.role === "admin" && h("a.button.small", { href: addressOf("tablet") }, "Add a tablet"))),
    h("div.stack", {}, summary, error, list, h("div.card", {}, measuredDetails(context))));
}

function summaryOf(doors) {
  if (!doors.length) return "There is no door yet. Make a door's key under Keys, or add a tablet.";
  const troubled = doors.filter(({ advice }) => advice).length;
  const found = troubled ? `${troubled} of ${count(doors.length, "door")} ${troubled > 1 ? "need" : "needs"} something done.` : "Nothing needs doing.";
  return `${found} The figures cover the last seven days.`;
}

/** Returns a function that shows the door's latest state, and gives the card. */
function doorCard(context, first) {
  const [door, title, timeZone] = [{ ...first }, doorName(first), context.caller.time_zone];
  const [head, body] = [h("div.row"), h("div.stack")];
  const since = clockTime(Date.now() - WEEK_MILLISECONDS, timeZone).date;
  const refusals = h("a", { href: addressOf("trail", { key: door.name, decision: "refused", since }) }, "See its refusals");
  const element = h("section.card.stack", { "aria-label": title }, head, body, refusals, measuredDetails(context, door, title));
  return (latest) => {
    const { state, advice, tries, refused, reasons, median_seconds: seconds, fmr, last_seen: seen } = Object.assign(door, latest);
    const commonest = Object.entries(reasons).sort((a, b) => b[1] - a[1]).slice(0, MOST_REASONS);
    [element.dataset.state, refusals.hidden] = [state, !refused];
    fill(head, h("h2", {}, isolated(title)), stateTag(door));
    fill(body, advice && h("p.advice", {}, adviceText(advice)), facts({
      "Refused": tries > 0 && `${refused.toLocaleString("en")} of ${count(tries, "try", "tries")}`,
      "Reasons": commonest.map(([code, times]) => `${reasonText(code)} (${times})`).join(", "),
      "Time to open": seconds !== null && `${seconds.toFixed(1)} seconds, as a rule`,
      "Set to pass": fmr && `${oneIn(fmr)} strangers`,
      "Last heard": seen ? timeText(seen, timeZone) : "Never",
    }));
    return element;
  };
}
