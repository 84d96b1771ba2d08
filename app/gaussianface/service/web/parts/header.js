// The bar at the top: the views that the key may open, the collection, and whose key it is.
import { addressOf } from "../core/address.js";
import { DEFAULT_COLLECTION } from "../core/collections.js";
import { byId, fill, h, menu } from "../core/dom.js";
import { callerLabel } from "./key-labels.js";

const CAMERA_TABS = ["compare", "door", "enrol"];

/** `tabs` are `[name, title]` pairs. */
export function showHeader(caller, tabs, currentTab) {
  fill(document.querySelector("nav"), tabs.map(([name, title]) =>
    h("a", { href: addressOf(name), ariaCurrent: name === currentTab ? "page" : null }, title)));
  Object.assign(byId("caller"), { hidden: !caller, href: addressOf("key") });
  byId("insecure").hidden = isSecureContext || !CAMERA_TABS.includes(currentTab);
  fill(byId("caller"), caller && callerLabel(caller));
}

/** A menu that reopens `view` in another collection. A site with one collection sees none. */
export function showCollections(collections, currentId, view) {
  byId("collection").hidden = collections.length < 2;
  if (collections.length < 2) return;
  const choice = menu(collections.map(({ collection_id: id }) => [id, id]));
  choice.value = currentId;
  choice.onchange = () => {
    location.hash = addressOf(view, { collection: choice.value === DEFAULT_COLLECTION ? "" : choice.value });
  };
  fill(byId("collection"), h("label", {}, "Collection", choice));
}
