// The Door in full screen, for a tablet that stands at a door.
import { addressOf } from "../core/address.js";
import { json } from "../core/api.js";
import { button, errorLine, field, form, h, heading, isolated, textInput } from "../core/dom.js";
import { change } from "../core/requests.js";
import { useKey } from "../core/session.js";
import { showSecret } from "../parts/secret.js";
import { resultBox, say } from "../parts/verdict.js";
import { showOutcome, showProblem } from "./door/outcomes.js";
import { DoorTries } from "./door/tries.js";

const RESULT_MILLISECONDS = 6000;
const WALKED_AWAY_MILLISECONDS = 60_000;

export function tabletView(context) {
  return context.caller.role === "door" ? doorScreen(context) : doorKeyForm(context);
}

function doorScreen({ api, caller, signal }) {
  const tries = new DoorTries(api, signal);
  const id = textInput({ required: caller.badge_only, autofocus: true });
  const box = resultBox("door-verdict");
  let timer;

  function after(milliseconds, then) {
    clearTimeout(timer);
    timer = setTimeout(then, milliseconds);
  }

  // A result goes by itself, so that the next person never finds "Admitted" on the screen.
  function welcome() {
    clearTimeout(timer);
    tries.cancel();
    delete screen.dataset.running;
    say(box, "", "Welcome", caller.badge_only ? "Show your badge." : "Show your badge, or press Start.");
  }

  function ended(show) {
    delete screen.dataset.running;
    show();
    after(RESULT_MILLISECONDS, welcome);
  }

  function start() {
    const claimed = id.value.trim();
    id.value = "";
    id.focus({ preventScroll: true }); // Ready for the reader's next badge.
    if (!claimed && tries.running) return;
    tries.start(claimed, null, {
      onStart() {
        say(box, "", "Follow the prompts");
        screen.dataset.running = "";
        after(WALKED_AWAY_MILLISECONDS, welcome);
      },
      onOutcome: (outcome) => ended(() => showOutcome(box, outcome, tries.camera.lastHint)),
      onProblem: (problem) => ended(() => showProblem(box, problem)),
    });
  }

  const screen = h("section.tablet", { onclick: fillScreen },
    h("div.row.ends", {}, h("h1", { tabIndex: -1 }, isolated(caller.name ?? "Door")),
      h("a", { href: addressOf("door"), onclick: (event) => event.stopPropagation() }, "Leave full screen")),
    h("div.tablet-stage", {}, tries.camera.element, box),
    form("row", start, field("Badge", id), h("button.primary", {}, "Start"), button("Cancel", welcome)));
  id.inputMode = "none"; // The screen's keyboard opens only when somebody touches the field.
  id.onpointerdown = () => { id.inputMode = ""; };
  keepAwake(signal);
  fillScreen();
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    if (document.fullscreenElement) document.exitFullscreen();
  });
  welcome();
  return screen;
}

/** A browser allows this only soon after a touch, and an iPhone never. The view fills the window anyway. */
function fillScreen() {
  if (!document.fullscreenElement) document.documentElement.requestFullscreen?.().catch(() => {});
}

function keepAwake(signal) {
  const request = () => navigator.wakeLock?.request("screen").then((lock) => {
    if (signal.aborted) lock.release();
    else signal.addEventListener("abort", () => lock.release());
  }, () => {});
  document.addEventListener("visibilitychange", request, { signal }); // Hiding the page ends the lock.
  request();
}

/** Anybody at a door can leave full screen, so the tablet must not hold a wider key. */
function doorKeyForm({ caller, options, signal }) {
  const name = textInput({ required: true });
  const [submit, error] = [h("button.primary", {}, "Make a key and start"), errorLine()];
  async function make() {
    const request = { name: name.value, role: "door", challenge_only: true, collection: options.collection };
    const made = await json("POST", "v1/keys", { json: request });
    const advice = "The tablet asks for it after a reload.";
    await showSecret({ title: "Key made", name: made.name, secret: made.key, advice, signal });
    if (!signal.aborted) await useKey(made.key);
  }
  return h("section.narrow", {}, heading("Full screen needs a door's key"),
    h("div.card.stack", {},
      h("p", {}, "Anybody at the door can leave full screen, and could then enrol themselves with your key."),
      caller.role === "admin" && form("stack", () => change(submit, error, make),
        field("Door's name", name, "The trail shows it."), submit, error),
      h("a", { href: addressOf("key") }, "Enter a door's key that you have")));
}
