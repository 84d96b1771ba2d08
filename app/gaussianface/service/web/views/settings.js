// What an admin sets once: consent and retention, collections and webhooks. Also the model's origins.
import { isOperator } from "../core/collections.js";
import { h, heading } from "../core/dom.js";
import { brandCard } from "./settings/brand.js";
import { collectionsCard } from "./settings/collections.js";
import { modelCard } from "./settings/model.js";
import { policyCard } from "./settings/policy.js";
import { webhooksCard } from "./settings/webhooks.js";

export async function settingsView(context) {
  const operator = isOperator(context.caller);
  return h("section", {}, heading("Settings"),
    h("div.columns.even", {},
      h("div.stack", {}, await policyCard(context), brandCard(context), operator && collectionsCard(context)),
      h("div.stack", {}, operator && await webhooksCard(context), await modelCard(context))));
}
