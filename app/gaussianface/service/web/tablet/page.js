// A paired tablet's page. It keeps its key, so that it comes back by itself after a power cut.
import { pause } from "../challenge/calls.js";
import { call, credentials, json } from "../core/api.js";
import { apiOf } from "../core/collections.js";
import { errorLine, field, form, h, heading, textInput } from "../core/dom.js";
import { change } from "../core/requests.js";
import { doorScreen } from "./screen.js";

const STORED_KEY = "gaussianface.tablet.key";
const RETRY_MILLISECONDS = 3000;
const UNPAIRED = "This tablet's key has expired or was revoked. Ask an admin for a new code.";

const main = document.querySelector("main");
let shown = new AbortController();

function show(build) {
  shown.abort();
  shown = new AbortController();
  main.replaceChildren(build(shown.signal));
  main.querySelector("[autofocus]")?.focus();
}

async function start() {
  credentials.key = localStorage.getItem(STORED_KEY) ?? "";
  if (!credentials.key) return show(() => pairingForm(""));
  while (true) {
    try {
      const caller = await json("GET", "v1/whoami");
      return show((signal) => doorScreen({ api: apiOf(), caller, signal }));
    } catch (problem) {
      if (problem.code === "unauthorized") return;
      show(() => h("section.narrow", {}, heading("Waiting for the service"), h("p", {}, "This door starts by itself when it is back.")));
      await pause(RETRY_MILLISECONDS);
    }
  }
}

function pairingForm(why) {
  const code = textInput({ name: "code", required: true, autofocus: true, autocapitalize: "characters" });
  const [submit, error] = [h("button.primary", {}, "Pair"), errorLine()];
  async function pair() {
    localStorage.setItem(STORED_KEY, (await json("POST", "v1/doors/pair", { json: { code: code.value }, key: "" })).key);
    navigator.storage?.persist?.();
    // Anybody at the door could use a session that an admin has left in this browser.
    await call("POST", "auth/logout", { key: "" }).catch(() => {});
    start();
  }
  return h("section.narrow", {}, heading("Pair this tablet"),
    form("card.stack", () => change(submit, error, pair),
      why && h("p.caution", {}, why),
      field("Code", code, "An admin gets it from Doors in the console."), submit, error));
}

credentials.onRefused = () => show(() => pairingForm(UNPAIRED));
navigator.serviceWorker?.register("tablet-worker.js", { scope: "tablet" }).catch(() => {});
start();
