// What an admin sets once: consent and retention, and the collections.
import { isOperator } from "../core/collections.js";
import { h, heading } from "../core/dom.js";
import { collectionsCard } from "./settings/collections.js";
import { policyCard } from "./settings/policy.js";

export async function settingsView(context) {
  const operator = isOperator(context.caller);
  return h("section", {}, heading("Settings"),
    h("div.columns.even", {},
      h("div.stack", {}, policyCard(context)),
      h("div.stack", {}, operator && collectionsCard(context))));
}
