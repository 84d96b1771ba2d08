// The page at a challenge's `url`. The token is in the fragment, which browsers send to nobody.
import { button, checkbox, fill, form, h } from "../core/dom.js";
import { call, persistently } from "./calls.js";
import { ChallengeView } from "./view.js";
import { RECONNECTING } from "./wording.js";

const challenge = { challenge_id: location.pathname.split("/").pop(), token: location.hash.slice(1) };
const CONSENTED = `consented to ${challenge.challenge_id}`; // Kept for a reload.
const ASK_AGAIN = "Ask for a new link, or go back and start again.";
const embedded = window.parent !== window;
const main = document.querySelector("main");
const view = new ChallengeView();

const paragraph = (text) => h("p", {}, text);
const ask = (method, route) => persistently(() => call(challenge, method, route), () => show("Please wait", paragraph(RECONNECTING)));

function show(title, ...children) {
  const heading = h("h1", { tabIndex: -1 }, title);
  fill(main, h("section", {}, heading, ...children));
  heading.focus({ preventScroll: true });
}

/** Run a step, and explain its failure. */
async function guarded(step) {
  try {
    await step();
  } catch (error) {
    view.close();
    if (error.name === "AbortError") return;
    const again = button("Try again", () => guarded(load), "primary");
    if (error.code === "unauthorized") end({ state: "expired" });
    else if (error.code === "unreachable") show("No connection", paragraph("Check your connection, then try again."), again);
    else if (error.code === "camera") show("The camera is needed", paragraph(error.message), again, button("Cancel", () => stop("abandoned"), "plain"));
    else show("Something went wrong", paragraph(error.message), again);
  }
}

async function load() {
  if (!/^[\w-]+$/.test(challenge.token)) return show("This link is incomplete", paragraph("Open the whole link that you were sent."));
  const instructions = await ask("GET", "instructions");
  const agreed = instructions.purpose !== "enrol" || sessionStorage.getItem(CONSENTED);
  if (instructions.state === "running" && agreed) await run(instructions); // Its prompts are timed, so go on at once.
  else if (["waiting", "running"].includes(instructions.state)) introduce(instructions);
  else end(instructions);
}

function introduce(instructions) {
  const enrolling = instructions.purpose === "enrol";
  const start = () => {
    if (enrolling) sessionStorage.setItem(CONSENTED, "yes");
    guarded(() => run(instructions));
  };
  document.title = enrolling ? "Enrol your face" : "Face check";
  show(document.title,
    paragraph("You will be asked to turn your head a few times. It takes about ten seconds."),
    h("ul", {}, ["Face the light, with the camera at eye level.", "Take off any mask or dark glasses.", "Turn only when you are asked to."]
      .map((tip) => h("li", {}, tip))),
    paragraph(enrolling
      ? "Measurements of your face will be stored, so that you can be recognised later. No photo or video is kept. You can ask whoever sent this link to erase them."
      : "No photo or video is kept."),
    instructions.consent_notice && h("blockquote", { tabIndex: 0 }, instructions.consent_notice),
    form("start", start,
      enrolling && checkbox("I agree to have my face enrolled", h("input", { type: "checkbox", required: true })),
      h("button.primary", {}, "Start")),
    button("I cannot turn my head", () => stop("cannot_turn"), "plain"),
    enrolling && button("I do not agree", () => stop("abandoned"), "plain"));
}

async function run(instructions) {
  const running = new AbortController();
  const wayOut = button("I cannot turn my head", () => (running.abort(), stop("cannot_turn")), "plain");
  fill(main, view.element, wayOut);
  await view.open();
  await view.run(challenge, { signal: running.signal, consent: instructions.purpose === "enrol" });
  view.close();
  end(await ask("GET", "instructions"), true);
}

function stop(reason) {
  view.close();
  guarded(async () => end(await ask("POST", `stop?reason=${reason}`), true, reason));
}

/** `justNow` is false if the challenge was over before this page was opened. */
function end({ state, purpose, completed, return_to }, justNow = false, reason = null) {
  const back = return_to && !embedded && h("a.primary", { href: return_to }, "Continue");
  const advice = view.lastHint && paragraph(`This may help next time: ${view.lastHint}`);
  if (completed && purpose === "enrol") show("You are enrolled", back || paragraph("You can close this page."));
  else if (completed) show("Check complete", back || paragraph(embedded ? "Thank you." : "You can close this page."));
  else if (reason === "cannot_turn") show("You need another way in", paragraph("That is no fault of yours. Ask whoever sent you here for a way that needs no head turn."), back);
  else if (reason) show("Cancelled", paragraph("Nothing was kept of your face."), back);
  else if (state === "expired") show("This link has expired", paragraph(ASK_AGAIN), back);
  else if (!justNow) show("This link has been used", paragraph(ASK_AGAIN), back);
  else show("That did not work", paragraph("Turn your head smoothly as soon as you are asked, then look back at the camera."), advice, paragraph(ASK_AGAIN), back);
  // The message holds no secret and no result. Only allowed origins can frame this page.
  if (embedded) window.parent.postMessage({ type: "gaussianface:ended", challenge_id: challenge.challenge_id }, "*");
  else if (back && justNow && (completed || reason)) location.replace(return_to);
}

addEventListener("hashchange", () => location.reload());
guarded(load);
