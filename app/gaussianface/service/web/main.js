// Show the view that the address names, if the key allows it.
import { addressOf, currentAddress } from "./core/address.js";
import { Problem } from "./core/api.js";
import { DEFAULT_COLLECTION, apiOf, collectionsFor } from "./core/collections.js";
import { button, h, heading } from "./core/dom.js";
import { guardAgainstSlips } from "./core/guards.js";
import { enterPlace, leavePlace, returnTo } from "./core/places.js";
import { currentCaller, onKeyChange } from "./core/session.js";
import { showCollections, showHeader } from "./parts/header.js";
import { acceptanceView } from "./views/acceptance.js";
import { addView } from "./views/add.js";
import { compareView } from "./views/compare.js";
import { doorView } from "./views/door.js";
import { doorsView } from "./views/doors.js";
import { enrolView } from "./views/enrol.js";
import { invitationsView } from "./views/invitations.js";
import { keyView } from "./views/key.js";
import { keysView } from "./views/keys.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { photoView } from "./views/photo.js";
import { settingsView } from "./views/settings.js";
import { tabletView } from "./views/tablet.js";
import { trailView } from "./views/trail.js";

const [ANY, ENROLLERS, ADMINS] = [["door", "enrol", "admin"], ["enrol", "admin"], ["admin"]];
const READERS = ["viewer", "admin"];

// A view is built anew on each visit, from `{api, caller, collection, collections, options, place,
// signal}`. The signal aborts when the user leaves, so no photo, verdict, secret or camera outlasts
// its view. `tab` is the one that is marked, for a view that has none of its own.
const VIEWS = new Map(Object.entries({
  compare: { build: compareView, title: "Compare", roles: ANY, takesPhotos: true, needsNoCollection: true },
  door: { build: doorView, title: "Door", roles: ANY },
  photo: { build: photoView, title: "Photo", roles: ANY, tab: "door", takesPhotos: true },
  tablet: { build: tabletView, title: "Tablet", roles: ANY, tab: "door" },
  enrol: { build: enrolView, title: "Enrol", roles: ENROLLERS },
  people: { build: peopleView, title: "People", roles: READERS },
  person: { build: personView, title: "Person", roles: READERS, tab: "people" },
  add: { build: addView, title: "Add a person", roles: ADMINS, tab: "people" },
  invitations: { build: invitationsView, title: "Invitations", roles: READERS, tab: "people" },
  trail: { build: trailView, title: "Trail", roles: READERS },
  doors: { build: doorsView, title: "Doors", roles: READERS },
  rates: { build: doorsView, title: "Doors", roles: READERS, tab: "doors" }, // Its earlier address.
  acceptance: { build: acceptanceView, title: "Acceptance report", roles: READERS, tab: "doors" },
  keys: { build: keysView, title: "Keys", roles: READERS },
  settings: { build: settingsView, title: "Settings", roles: ADMINS },
  key: { build: keyView, title: "Your key", roles: [...ANY, "viewer"], tab: "none", needsNoCollection: true },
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
  document.title = `${VIEWS.get(name).title} · GaussianFace`;
  main.replaceChildren(h("p.loading", { role: "status" }, "Loading…"));
  let content;
  try {
    content = await build(name, { options, place, signal });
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

async function build(name, context) {
  const [view, { options, signal }] = [VIEWS.get(name), context];
  const caller = await currentCaller();
  signal.throwIfAborted();
  const usable = ({ takesPhotos }) => !(takesPhotos && caller?.challenge_only);
  if (!usable(view)) {
    location.replace(addressOf("door", { id: options.id }));
    return "";
  }
  if (caller?.role === "viewer" && name === "compare") { // Where an address with no view leads.
    location.replace(addressOf("people"));
    return "";
  }
  const tabs = [...VIEWS].filter(([, each]) => !each.tab && each.roles.includes(caller?.role ?? "door") && usable(each));
  showHeader(caller, tabs.map(([each, { title }]) => [each, title]), view.tab ?? name);
  const allowed = view.roles.includes(caller?.role);
  const collections = allowed && !view.needsNoCollection ? await collectionsFor(caller, signal) : [];
  const id = options.collection || caller?.collection || DEFAULT_COLLECTION;
  const collection = collections.find((each) => each.collection_id === id);
  showCollections(collections, id, view.tab ?? name);
  if (collections.length && !collection) return noSuchCollection(id);
  const api = apiOf(options.collection);
  return (allowed ? view.build : keyView)({ ...context, api, caller, collection, collections, allowed });
}

const failed = (title, message, next) => h("section.narrow", {},
  heading(title), h("div.card.stack", {}, h("p.error", { role: "alert" }, message), next));

const failure = (problem) =>
  failed("This view could not be loaded", problem.message, button("Try again", showView, "primary"));

const noSuchCollection = (id) => failed("No such collection", `This key can open no collection called “${id}”.`,
  h("a.button.primary", { href: "#door" }, "Leave this collection"));

guardAgainstSlips();
addEventListener("hashchange", showView);
onKeyChange(showView);
showView();
