// The page at /me, where somebody who has signed in enrols, reads their record and withdraws.
import { showBrand } from "../challenge/brand.js";
import { byId, errorLine, fill, h, isolated } from "../core/dom.js";
import { ask, guarded } from "./calls.js";
import { recordPart } from "./record.js";

const main = document.querySelector("main"), signOut = byId("sign-out");
const tabs = window.BroadcastChannel && new BroadcastChannel("gaussianface"); // They all share one cookie.
let error = errorLine();

function show(title, ...children) {
  fill(main, h("section", {}, h("h1", { tabIndex: -1 }, title), (error = errorLine()), ...children));
}

function showSignedOut(title) {
  signOut.hidden = true;
  show(title, h("a.primary", { href: "auth/login?return_to=me" }, "Sign in"));
}

async function load() {
  signOut.hidden = false;
  try {
    const { name, time_zone: timeZone, records } = await ask("GET", "me/records");
    if (records.length) showBrand(byId("brand"), records[0]);
    show("Your face and your record",
      h("p", {}, "Signed in as ", h("strong", {}, isolated(name)), ". If that is not you, sign out."),
      records.map((each) => recordPart(each, { timeZone, isOneOfSeveral: records.length > 1, reload: load })),
      !records.length && h("p", {}, "Nobody here has your account's identifier, so there is no record to show. "
        + "If you have only just joined, try again in an hour. Otherwise ask an admin."));
  } catch (problem) {
    if (problem.code === "unauthorized") return showSignedOut("Your session has ended");
    show("This page could not be loaded", h("p", {}, problem.message), h("a.primary", { href: "me" }, "Try again"));
  }
}

signOut.onclick = () => guarded(signOut, error, async () => {
  await ask("POST", "auth/logout");
  tabs?.postMessage({ signedOut: true });
  showSignedOut("You are signed out");
}, load);

// Also when Back brings the page out of the browser's cache, from before an enrolment or a sign-out.
addEventListener("pageshow", ({ persisted }) => persisted && load());
tabs?.addEventListener("message", load);
tabs?.postMessage({ signedIn: true });
load();
