// Where the user was on each page of the browser's history, so that Back returns them there.
import { addressOf } from "./address.js";
import { h } from "./dom.js";

const places = new Map(); // In memory, like the key. The history holds only a number.
const lists = new Map(); // From a list's plain address to its last entry of the history.
let current = null;

history.scrollRestoration = "manual"; // The browser would scroll before the view has its rows.

/** Note how far the view that is being left was scrolled. */
export function leavePlace() {
  if (current?.shown) Object.assign(current, { scrollY, shown: false });
}

/** The record for this entry of the history. A view may add to it, as a table adds its `rows`. */
export function enterPlace() {
  if (!places.has(history.state?.place)) {
    history.replaceState({ place: Math.random() }, "");
    places.set(history.state.place, { scrollY: 0 });
  }
  return (current = places.get(history.state.place));
}

export function returnTo(place) {
  scrollTo(0, place.scrollY);
  place.shown = true;
}

/** Remember a list's filters and its place, for links such as "Back to people". */
export const rememberList = (view) => lists.set(addressOf(view), { address: location.hash, state: history.state });

const listOf = (view) => lists.get(addressOf(view)) ?? { address: addressOf(view), state: null };

/** Open a list where the user left it. With `replace`, Back skips the view that is open now. */
export function returnToList(view, { replace = false } = {}) {
  const { address, state } = listOf(view);
  history[replace ? "replaceState" : "pushState"](state, "", address);
  dispatchEvent(new Event("hashchange"));
}

export function backLink(view, label) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // It opens in a new tab or window.
    event.preventDefault();
    returnToList(view);
  };
  return h("a.back", { href: listOf(view).address, onclick }, label);
}
