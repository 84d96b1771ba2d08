// The page at a challenge's `url`. The token is in the fragment, which browsers send to nobody.
import { button, byId, checkbox, fill, form, h, isolated } from "../core/dom.js";
import { showBrand } from "./brand.js";
import { LATE_MILLISECONDS, call, pause, persistently, request } from "./calls.js";
import { ending } from "./endings.js";
import { ChallengeView } from "./view.js";
import { LANGUAGES, bestLanguage, direction, language, text, textWith, useLanguage } from "./words.js";

const challenge = { challenge_id: location.pathname.split("/").pop(), token: location.hash.slice(1) };
const DECIDING_MILLISECONDS = 500;
const embedded = window.parent !== window;
const main = document.querySelector("main"), languageMenu = byId("language");
const view = new ChallengeView();
let redraw = () => {}, owner = null, askedLanguage = null;

/** What this tab remembers over a reload. A browser may refuse storage to a frame. */
function remembered(name, value) {
  const key = `${name} ${challenge.challenge_id}`;
  try {
    if (value !== undefined) sessionStorage.setItem(key, value);
    return sessionStorage.getItem(key);
  } catch {
    return value;
  }
}

const device = remembered("device") ?? remembered("device", crypto.getRandomValues(new Uint32Array(2)).join("-"));
const paragraph = (key) => h("p", {}, text(key));
const ask = (method, route) => persistently(() => call(challenge, method, route), () => show("wait.title", () => [paragraph("hint.unreachable")]));

/** Speak the language that the person chose here, or else the challenge's, or else the browser's. */
async function speak(asked) {
  const code = bestLanguage([remembered("language"), asked, ...navigator.languages]);
  await useLanguage(code, (url) => persistently(() => request(url)));
  Object.assign(document.documentElement, { lang: language, dir: direction() });
  languageMenu.setAttribute("aria-label", text("language"));
  languageMenu.value = language;
}

/** `children` is a function, so that the screen can be drawn again in another language. */
function show(title, children) {
  redraw = () => {
    document.title = [text(title), owner].filter(Boolean).join(" · ");
    fill(main, h("section", {}, h("h1", { tabIndex: -1 }, text(title)), ...children()));
  };
  redraw();
  languageMenu.hidden = false;
  main.querySelector("h1").focus({ preventScroll: true });
}

/** Run a step, and explain its failure. */
async function guarded(step) {
  try {
    await step();
  } catch (error) {
    view.close();
    if (error.name === "AbortError") return;
    if (error.code === "unauthorized") return end({ state: "expired" });
    const [title, advice] = {
      unreachable: ["offline.title", "offline.advice"],
      slow_connection: ["slow.title", "slow.advice"],
      conflict: ["used.title", "used.advice"],
      busy: ["busy.title", "busy.advice"],
      camera: ["camera.title", error.key],
    }[error.code] ?? ["error.title", "error.advice"];
    show(title, () => [
      paragraph(advice),
      button(text("try_again"), () => guarded(load), "primary"),
      !["unreachable", "conflict"].includes(error.code) && button(text("cancel"), () => stop("abandoned"), "plain")]);
  }
}

async function load() {
  const spoken = speak(askedLanguage);
  if (!/^[\w-]+$/.test(challenge.token)) return spoken.then(() => show("incomplete.title", () => [paragraph("incomplete.advice")]));
  const early = call(challenge, "GET", "instructions").catch(() => null); // Beside the catalogue, to save a round trip.
  await spoken;
  const instructions = (await Promise.race([early, pause(LATE_MILLISECONDS)])) ?? (await ask("GET", "instructions"));
  await speak((askedLanguage = instructions.lang));
  owner = instructions.display_name;
  showBrand(byId("brand"), instructions);
  const agreed = instructions.purpose !== "enrol" || remembered("consent");
  if (instructions.state === "running" && agreed) await run(instructions); // Its prompts are timed, so go on at once.
  else if (["waiting", "running"].includes(instructions.state)) introduce(instructions);
  else end(instructions, { ranHere: Boolean(instructions.completed && remembered("completed")) });
}

function introduce(instructions) {
  const enrolling = instructions.purpose === "enrol";
  const start = () => {
    if (enrolling) remembered("consent", "yes");
    guarded(() => run(instructions));
  };
  show(enrolling ? "enrol.title" : "check.title", () => [
    instructions.enrols && h("p", {}, textWith("enrol.whom", h("strong", {}, isolated(instructions.enrols)))),
    paragraph("intro.what"),
    h("ul", {}, ["intro.light", "intro.uncover", "intro.wait"].map((key) => h("li", {}, text(key)))),
    paragraph(enrolling ? "enrol.kept" : "check.kept"),
    instructions.consent_notice && h("blockquote", { tabIndex: 0, dir: "auto" }, instructions.consent_notice),
    form("start", start,
      enrolling && checkbox(text("enrol.agree"), h("input", { type: "checkbox", required: true })),
      h("button.primary", {}, text("start"))),
    button(text("cannot_turn"), () => stop("cannot_turn"), "plain"),
    enrolling && button(text("enrol.disagree"), () => stop("abandoned"), "plain")]);
}

async function run(instructions) {
  const running = new AbortController(), enrolling = instructions.purpose === "enrol";
  const title = h("h1.unseen", { tabIndex: -1 }, text(enrolling ? "enrol.title" : "check.title"));
  languageMenu.hidden = true;
  fill(main, title, view.element, button(text("cannot_turn"), () => (running.abort(), stop("cannot_turn")), "plain"));
  title.focus({ preventScroll: true });
  await view.open();
  await view.run(challenge, { signal: running.signal, consent: enrolling, device }).catch((error) => {
    if (!running.signal.aborted) throw error;
  });
  if (running.signal.aborted) return;
  view.close();
  show("wait.title", () => []);
  let ended;
  while ((ended = await ask("GET", "instructions")).state === "running") await pause(DECIDING_MILLISECONDS);
  if (ended.completed && view.prompted) remembered("completed", "yes");
  end(ended, { justNow: true, ranHere: view.prompted || !ended.completed, wasTroubled: view.wasTroubled, hint: view.lastHintCode });
}

function stop(reason) {
  view.close();
  guarded(async () => end(await ask("POST", `stop?reason=${reason}`), { justNow: true, stopped: reason }));
}

function end(instructions, own = {}) {
  const { title, paragraphs, retry, leave } = ending(instructions, own);
  const back = !embedded && instructions.return_to;
  show(title, () => [
    paragraphs.map(paragraph),
    retry && button(text("try_again"), () => guarded(load), "primary"),
    back && h(retry ? "a.plain" : "a.primary", { href: back }, text("continue")),
    instructions.completed && own.ranHere && !back && !embedded && paragraph("close")]);
  if (retry && !own.stopped) return; // The person is not done yet.
  // The message holds no secret and no result. Only allowed origins can frame this page.
  if (embedded) window.parent.postMessage({ type: "gaussianface:ended", challenge_id: challenge.challenge_id }, "*");
  else if (back && leave && own.justNow) location.replace(back);
}

fill(languageMenu, Object.entries(LANGUAGES).map(([code, name]) => h("option", { value: code, lang: code }, name)));
languageMenu.onchange = () => guarded(async () => {
  remembered("language", languageMenu.value);
  await speak(languageMenu.value);
  redraw();
});
addEventListener("hashchange", () => location.reload());
guarded(load);
