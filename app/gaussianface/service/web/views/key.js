// The form that asks for a key, and what the key in use may do.
import { Problem } from "../core/api.js";
import { reachesAllCollections } from "../core/collections.js";
import { button, card, errorLine, facts, field, fill, form, h, heading, isolated, textInput } from "../core/dom.js";
import { change } from "../core/requests.js";
import { forgetKey, useKey, whyKeyStopped } from "../core/session.js";
import { WRONG_KEY } from "../core/wording.js";
import { ROLES, keyName, limitsOf } from "../parts/key-labels.js";

const keyless = (caller) => caller.key_id === "local";

/** It also stands in for any view that the caller is not `allowed` to see. */
export function keyView({ caller, allowed }) {
  const title = !caller ? "This service needs an API key" : allowed ? "Your key" : "This needs an admin's key";
  return h("section.narrow", {}, heading(title), h("div.stack", {}, caller && rightsCard(caller), keyForm(caller)));
}

function rightsCard(caller) {
  return card("In use",
    facts({
      "Key": keyless(caller) ? "None. This service needs none from its own machine." : isolated(keyName(caller.key_id, caller.name)),
      "Role": reachesAllCollections(caller) ? "Admin, of every collection." : ROLES[caller.role].join(". "),
      "Limits": limitsOf(caller, caller.time_zone).join(" · "),
      "Id": !keyless(caller) && caller.key_id,
    }),
    !keyless(caller) && h("div.row", {}, button("Forget this key", () => forgetKey())));
}

function keyForm(caller) {
  const [submit, error] = [h("button.primary", {}, "Use key"), errorLine()];
  const input = textInput({ type: "password", required: true, autofocus: !caller, oninput: () => fill(error) });
  async function send() {
    const key = input.value.trim();
    if (!/^[!-~]+$/.test(key)) throw new Problem({ detail: WRONG_KEY }); // A header cannot carry anything else.
    await useKey(key);
  }
  fill(error, !caller && whyKeyStopped());
  return form("card.stack", () => change(submit, error, send),
    field(caller ? "Another API key" : "API key", input,
      "It stays in this tab's memory, and is forgotten when you reload."),
    error, submit);
}
