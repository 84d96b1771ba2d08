// The Door in full screen. Anybody can leave full screen, so it runs only with a door's key.
import { addressOf } from "../core/address.js";
import { h, heading } from "../core/dom.js";
import { doorScreen } from "../tablet/screen.js";
import { pairingCard } from "./doors/pairing.js";

export function tabletView(context) {
  const { role } = context.caller;
  if (role === "door") {
    return doorScreen(context, h("a", { href: addressOf("door"), onclick: (event) => event.stopPropagation() }, "Leave full screen"));
  }
  return h("section.narrow", {}, heading("Add a tablet"),
    role === "admin" ? pairingCard(context) : h("p.card", {}, "A tablet needs a door's key of its own. Ask an admin to add it."));
}
