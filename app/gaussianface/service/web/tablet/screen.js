// The screen of a tablet that stands at a door.
import { button, field, form, h, isolated, textInput } from "../core/dom.js";
import { resultBox, say } from "../parts/verdict.js";
import { showOutcome, showProblem } from "../views/door/outcomes.js";
import { DoorTries } from "../views/door/tries.js";
import { listenToReader } from "./reader.js";
import { Reports } from "./reports.js";

const RESULT_MILLISECONDS = 4000;
// A try is given up after this long: with no face at all, once the face has gone, and with no prompt.
const ARRIVAL_MILLISECONDS = 5000, LEFT_MILLISECONDS = 1500, UNPROMPTED_MILLISECONDS = 15_000;
const LONGEST_TRY_MILLISECONDS = 60_000;
const LONGEST_BADGE = 128;

/** `exit` is a link that leaves the screen, if there is one. */
export function doorScreen({ api, caller, signal }, exit) {
  const tries = new DoorTries(api, signal);
  const reports = new Reports(api, caller, checkCamera, signal);
  const id = textInput({ required: caller.badge_only, autofocus: true });
  const [box, turn] = [resultBox("door-verdict"), h("p.turn", { role: "status" })];
  let timer, visit;

  function after(milliseconds, then) {
    clearTimeout(timer);
    timer = setTimeout(then, milliseconds);
  }

  function checkCamera() {
    if (!tries.running) tries.camera.open().then(() => noteCamera(null), ({ message }) => noteCamera(message));
  }

  function noteCamera(problem) {
    if (signal.aborted || problem === reports.cameraProblem) return;
    reports.cameraProblem = problem;
    reports.send();
  }

  /** With a `reason`, the service has given no answer, so the tablet reports the visit itself. */
  function end(reason) {
    if (visit && reason) reports.add({ ...visit, reason, warnings: tries.camera.lastHintCode === "more_light" ? ["dark"] : [] });
    visit = null;
    tries.cancel();
    delete screen.dataset.running;
    turn.textContent = "";
    after(RESULT_MILLISECONDS, welcome); // The next person must never find "Admitted" on the screen.
  }

  function welcome() {
    end("interrupted");
    clearTimeout(timer);
    say(box, "", "Welcome", caller.badge_only ? "Show your badge." : "Show your badge, or press Start.");
  }

  function giveUp(reason) {
    const advice = tries.camera.lastHint;
    end(reason);
    say(box, "plain", "Not tried", advice, "Try again when you are ready.");
  }

  /** Until the first prompt, the next face would be tried against this badge. */
  function watchForLeaving() {
    const began = performance.now();
    let [seen, prompted] = [null, false];
    return ({ prompt, hint }) => {
      const now = performance.now();
      prompted ||= prompt?.startsWith("turn");
      if (prompted) return;
      if (hint !== "no_face") seen = now;
      else if (seen ? now - seen > LEFT_MILLISECONDS : now - began > ARRIVAL_MILLISECONDS) return giveUp("no_face");
      if (now - began > UNPROMPTED_MILLISECONDS) giveUp("expired");
    };
  }

  /** Anybody can type a number, so only a badge that was `scanned` may pass without a face. */
  function start(claimed, scanned) {
    id.value = "";
    if (visit && (!claimed || claimed === visit.badge)) return;
    end("interrupted");
    visit = { badge: claimed.slice(0, LONGEST_BADGE).toWellFormed() || null };
    tries.start(claimed, null, {
      whenScanned: scanned && ((cancelled) => reports.serviceTime(cancelled)),
      onStart() {
        say(box, "", "Follow the prompts");
        turn.textContent = claimed && `This try is for the badge ending in ${claimed.slice(-3)}. Not yours? Show your own, or press Cancel.`;
        screen.dataset.running = "";
        after(LONGEST_TRY_MILLISECONDS, () => giveUp("expired"));
      },
      onChallenge({ challenge_id }) {
        visit.challenge_id = challenge_id;
        return watchForLeaving();
      },
      onOutcome(outcome) {
        end();
        showOutcome(box, outcome, tries.camera.lastHint);
      },
      onProblem(problem) {
        if (problem.code === "camera") noteCamera(problem.message);
        end(problem.code === "camera" ? "camera_down" : (problem.unconfirmed || problem.code === "busy") && "service_down");
        showProblem(box, problem);
      },
    });
  }

  const screen = h("section.tablet", { onclick: fillScreen },
    h("div", {}, h("div.row.ends", {}, h("h1", { tabIndex: -1 }, isolated(caller.name ?? "Door")), exit), turn),
    h("div.tablet-stage", {}, tries.camera.element, box),
    form("row", () => start(id.value.trim(), false), field("Badge", id), h("button.primary", {}, "Start"), button("Cancel", welcome)));
  id.inputMode = "none"; // The screen's keyboard opens only when somebody touches the field.
  id.onpointerdown = () => { id.inputMode = ""; };
  id.onblur = () => { id.inputMode = "none"; };
  listenToReader(id, (badge) => start(badge, true), signal);
  keepAwake(signal);
  fillScreen();
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    if (document.fullscreenElement) document.exitFullscreen();
  });
  welcome();
  checkCamera();
  reports.send();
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
