// The form that asks for a key, and what the key in use may do.
import { Problem } from "../core/api.js";
import {
  badge, button, card, errorLine, facts, field, fill, form, h, heading, isolated, textInput,
} from "../core/dom.js";
import { oneIn } from "../core/format.js";
import { change } from "../core/requests.js";
import { forgetKey, keyWasRefused, useKey } from "../core/session.js";

const ROLES = {
  admin: "An admin's key may do everything.",
  door: "A door's key may compare photos and try the door.",
};

const keyless = (caller) => caller.key_id === "local";
const nameOf = (caller) => caller.name ?? (keyless(caller) ? "No key" : "Configured key");

export const callerLabel = (caller) => [isolated(nameOf(caller)), badge(caller.role)];

/** It also stands in for any view that the caller is not `allowed` to see. */
export function keyView({ caller, allowed }) {
  const title = !caller ? "This service needs an API key" : allowed ? "Your key" : "This needs an admin's key";
  return h("section.narrow", {}, heading(title), h("div.stack", {}, caller && rightsCard(caller), keyForm(caller)));
}

function rightsCard(caller) {
  return card("In use",
    facts({
      "Key": keyless(caller) ? "None. This service needs none from its own machine." : isolated(nameOf(caller)),
      "Id": !keyless(caller) && caller.key_id,
      "Role": ROLES[caller.role],
      "Laxest rate": caller.max_fmr && oneIn(caller.max_fmr),
      "Liveness": caller.require_liveness && "Required",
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
