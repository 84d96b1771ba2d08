import { json, onNewKey } from "./api.js";
import { compareView } from "./compare.js";
import { byId } from "./dom.js";
import { doorView } from "./door.js";

const views = { compare: compareView, door: doorView };

function showView() {
  const current = location.hash === "#door" ? "door" : "compare";
  for (const [name, view] of Object.entries(views)) {
    byId(name).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
    if (name === current) view.enter();
    else view.leave();
  }
}

async function start() {
  showView();
  try {
    const card = await json("GET", "v1/model");
    for (const view of Object.values(views)) view.configure(card);
  } catch (problem) {
    if (problem.code !== "unauthorized") byId("compare-error").textContent = problem.message;
  }
}

addEventListener("hashchange", showView);
onNewKey(start);
start();
