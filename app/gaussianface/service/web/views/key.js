// The form that asks for a key, and what the key in use may do.
import { Problem } from "../core/api.js";
import { button, card, errorLine, facts, field, fill, form, h, heading, isolated, textInput } from "../core/dom.js";
import { change } from "../core/requests.js";
import { forgetKey, keyWasRefused, useKey } from "../core/session.js";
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
      "Role": ROLES[caller.role].join(". "),
      "Limits": limitsOf(caller, caller.time_zone).join(" · "),
      "Id": !keyless(caller) && caller.key_id,
    }),
    !keyless(caller) && h("div.row", {}, button("Forget this key", () => forgetKey())));
}

function keyForm(caller) {
  const [submit, error] = [h("button.primary", {}, "Use key"), errorLine()];
  const input = textInput({ type: "password", required: true, autofocus: !caller, oninput: () => fill(error) });
  const refusal = () => new Problem({ detail: "That key was refused. Check it, or enter another." });
  async function send() {
    const key = input.value.trim();
    if (!/^[!-~]+$/.test(key)) throw refusal(); // A header cannot carry anything else.
    await useKey(key).catch((problem) => {
      throw problem.code === "unauthorized" ? refusal() : problem;
    });
  }
  fill(error, !caller && keyWasRefused() && "Your key is no longer accepted. Enter another.");
  return form("card.stack", () => change(submit, error, send),
    field(caller ? "Another API key" : "API key", input,
      "It stays in this tab's memory, and is forgotten when you reload."),
    submit, error);
}
