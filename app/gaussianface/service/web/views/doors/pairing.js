// Make the code that pairs a tablet.
import { addressOf } from "../../core/address.js";
import { checkbox, errorLine, field, fill, form, h, textInput } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { itemsIn, listInput } from "../../parts/list-input.js";

export function pairingCard({ api, caller, options }) {
  const [name, groups] = [textInput({ name: "name", required: true, value: options.name ?? "" }), listInput("groups")];
  const badgeOnly = h("input", { type: "checkbox" });
  const [submit, error] = [h("button.primary", {}, "Make a code"), errorLine()];

  async function make() {
    const json = { name: name.value, badge_only: badgeOnly.checked, groups: itemsIn(groups).length ? itemsIn(groups) : null };
    const { code, expires_at: end } = await api.json("POST", "v1/doors/pairings", { json });
    const address = new URL("tablet", document.baseURI).href;
    fill(card,
      h("p", {}, "On the tablet, open ", h("a", { href: address }, address), " and type this code."),
      h("p.code", { id: "pairing-code", tabIndex: -1 }, code),
      h("p.quiet", {}, `It works once, until ${timeText(end, caller.time_zone).slice(11, 16)} (${caller.time_zone}). `
        + "Make that address the tablet's start page, and lock the tablet to it."),
      !address.startsWith("https:") && h("p.caution", {}, "A tablet's camera works only over https. Tell whoever runs the service."),
      h("div.row", {}, h("a.button", { href: addressOf("doors") }, "Done")));
    card.querySelector(".code").focus();
  }

  const card = h("div.card.stack", {}, form("stack", () => change(submit, error, make),
    h("p", {}, "The tablet gets a key of its own, which can only try this door."),
    field("Door's name", name, "To replace a tablet, use the same name, and revoke the old key."),
    field("Only for the groups", groups, "With commas between them. Leave it empty for everyone."),
    checkbox("Need a badge, and never search everyone", badgeOnly),
    submit, error));
  return card;
}
