// Show the view that the address names, if the key allows it.
import { currentAddress } from "./core/address.js";
import { Problem } from "./core/api.js";
import { button, byId, h, heading } from "./core/dom.js";
import { guardAgainstSlips } from "./core/guards.js";
import { enterPlace, leavePlace, returnTo } from "./core/places.js";
import { currentCaller, onKeyChange } from "./core/session.js";
import { compareView } from "./views/compare.js";
import { doorView } from "./views/door.js";
import { enrolView } from "./views/enrol.js";
import { callerLabel, keyView } from "./views/key.js";
import { keysView } from "./views/keys.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { trailView } from "./views/trail.js";

// A view is built anew on each visit, from `{caller, options, place, signal}`. The signal aborts when
// the user leaves, so no photo, verdict, secret or camera outlasts its view.
const VIEWS = new Map(Object.entries({
  compare: { build: compareView, title: "Compare" },
  door: { build: doorView, title: "Door" },
  key: { build: keyView, title: "Your key" },
  enrol: { build: enrolView, title: "Enrol", admin: true },
  people: { build: peopleView, title: "People", admin: true },
  person: { build: personView, title: "Person", admin: true, tab: "people" },
  trail: { build: trailView, title: "Trail", admin: true },
  keys: { build: keysView, title: "Keys", admin: true },
}));

const main = document.querySelector("main");
let visit = null;

async function showView() {
  const first = !visit;
  visit?.abort();
  leavePlace();
  const place = enterPlace();
  const { signal } = (visit = new AbortController());
  const { view: asked, options } = currentAddress();
  const name = VIEWS.has(asked) ? asked : "compare";
  const view = VIEWS.get(name);
  document.title = `${view.title} · GaussianFace`;
  main.replaceChildren(h("p.loading", { role: "status" }, "Loading…"));
  let content;
  try {
    const caller = await currentCaller();
    signal.throwIfAborted();
    showHeader(caller, view.tab ?? name);
    const allowed = caller && (!view.admin || caller.role === "admin");
    content = await (allowed ? view.build : keyView)({ caller, options, place, signal, allowed });
  } catch (problem) {
    if (signal.aborted) return;
    if (!(problem instanceof Problem)) reportError(problem);
    content = failure(problem);
  }
  if (signal.aborted) return;
  main.replaceChildren(content);
  returnTo(place);
  (main.querySelector("[autofocus]") ?? (first ? null : main.querySelector("h1")))?.focus({ preventScroll: true });
}

function showHeader(caller, tab) {
  for (const link of document.querySelectorAll("nav a")) {
    const name = link.hash.slice(1);
    link.hidden = Boolean(VIEWS.get(name).admin) && caller?.role !== "admin";
    link.ariaCurrent = name === tab ? "page" : null;
  }
  byId("caller").hidden = !caller;
  byId("caller").replaceChildren(...(caller ? callerLabel(caller) : []));
}

function failure(problem) {
  return h("section.narrow", {},
    heading("This view could not be loaded"),
    h("div.card.stack", {},
      h("p.error", { role: "alert" }, problem.message),
      button("Try again", showView, "primary")));
}

guardAgainstSlips();
addEventListener("hashchange", showView);
onKeyChange(showView);
showView();
