// Where the user was on each page of the browser's history, so that Back returns them there.
import { addressOf } from "./address.js";

const places = new Map(); // In memory, like the key. The history holds only a number.
const lists = new Map(); // From a list's plain address to the one with its last filters.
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

/** Remember a list's address with its filters, for links such as "Back to people". */
export const rememberList = (view) => lists.set(addressOf(view), location.hash);
export const listAddress = (view) => lists.get(addressOf(view)) ?? addressOf(view);
