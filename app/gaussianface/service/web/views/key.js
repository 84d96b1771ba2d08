// Sign in or enter a key, and see what the key or the account in use may do.
import { Problem } from "../core/api.js";
import { reachesAllCollections } from "../core/collections.js";
import { button, card, errorLine, facts, field, fill, form, h, heading, isolated, textInput } from "../core/dom.js";
import { change } from "../core/requests.js";
import { chooseRole, currentSignIn, signOut, useKey, whyKeyStopped } from "../core/session.js";
import { WRONG_KEY } from "../core/wording.js";
import { ROLES, keyName, limitsOf } from "../parts/key-labels.js";

const keyless = (caller) => caller.key_id === "local";

/** It also stands in for any view that the caller is not `allowed` to see. */
export function keyView({ caller, allowed }) {
  const signIn = currentSignIn();
  const offersSignIn = signIn.login_url && !signIn.name;
  const keyEntry = keyForm(caller, !signIn.login_url);
  return h("section.narrow", {}, heading(titleOf(caller, allowed, signIn)), h("div.stack", {},
    (caller || signIn.name) && inUseCard(caller, signIn),
    offersSignIn && signInCard(caller, signIn),
    signIn.login_url ? h("details", {}, h("summary", {}, "Use an API key"), keyEntry) : keyEntry));
}

function titleOf(caller, allowed, { name, login_url: hasProvider }) {
  if (name) return !caller ? "You have no role here" : allowed ? "Your account" : "Your role cannot open this";
  if (caller) return allowed ? "Your key" : "This needs an admin's key";
  return hasProvider ? "Sign in" : "This service needs an API key";
}

function signInCard(caller, { login_url: url }) {
  const href = `${url}?${new URLSearchParams({ return_to: location.hash })}`;
  return h("div.card.stack", {},
    !caller && whyKeyStopped() && h("p.error", { role: "alert" }, whyKeyStopped()),
    h("a.button.primary.long", { href }, "Sign in with your company's account"),
    h("small", {}, "To enrol your own face or see your own record, open ", h("a", { href: "me" }, "your own page"), "."));
}

function inUseCard(caller, { name, roles, has_record: hasRecord }) {
  const error = errorLine();
  const action = (label, work) => button(label, ({ target }) => change(target, error, work));
  const otherRole = (role) => {
    const [kind, collection] = role.split("@");
    return action(`${ROLES[kind][0]}, in ${collection ?? "every collection"}`, () => chooseRole(role));
  };
  return card("In use",
    caller ? facts({
      [name ? "Account" : "Key"]: keyless(caller) ? "None. This service needs none from its own machine." : isolated(keyName(caller.key_id, caller.name)),
      "Role": reachesAllCollections(caller) ? `${ROLES[caller.role][0]}, of every collection.` : ROLES[caller.role].join(". "),
      "Limits": limitsOf(caller, caller.time_zone).join(" · "),
      "Id": !keyless(caller) && caller.key_id,
    }) : h("p", {}, "You are signed in as ", isolated(name), ". None of your groups has a role in the console."),
    roles.length > 1 && h("div.field", {}, h("span.label", {}, "Switch to another of your roles"), h("div.row", {}, roles.slice(1).map(otherRole))),
    !(caller && keyless(caller)) && h("div.row", {},
      hasRecord && h("a.button", { href: "me" }, "Your own page"), action(name ? "Sign out" : "Forget this key", signOut)),
    error);
}

function keyForm(caller, isOnlyWay) {
  const [submit, error] = [h("button.primary", {}, "Use key"), errorLine()];
  const input = textInput({ type: "password", required: true, autofocus: !caller && isOnlyWay, oninput: () => fill(error) });
  async function send() {
    const key = input.value.trim();
    if (!/^[!-~]+$/.test(key)) throw new Problem({ detail: WRONG_KEY }); // A header cannot carry anything else.
    await useKey(key);
  }
  fill(error, !caller && isOnlyWay && whyKeyStopped());
  return form("card.stack", () => change(submit, error, send),
    field(caller ? "Another API key" : "API key", input,
      "This browser stays signed in with it for some hours. On a shared computer, forget it when you finish."),
    error, submit);
}
