// The form that makes a key. It offers only limits that the service can meet.
import { Problem } from "../../core/api.js";
import { DEFAULT_COLLECTION, isOperator } from "../../core/collections.js";
import { card, checkbox, errorLine, field, fill, form, h, menu, textInput } from "../../core/dom.js";
import { oneIn } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { ROLES, scimAddress } from "../../parts/key-labels.js";
import { itemsIn, listInput } from "../../parts/list-input.js";
import { ROUND_RATES } from "../../parts/rate-menu.js";
import { dateFault, dateInput } from "../../parts/validity-fields.js";

const strictestRate = (model) => model.min_fmr[model.default_method];
const tickBox = () => h("input", { type: "checkbox" });

/** Warning codes for the limits of a key that make its tries fail under this model. */
export const faultsOf = (key, model) => [
  key.require_liveness && !key.challenge_only && model.liveness_threshold === null && "liveness_unavailable",
  key.max_fmr && key.max_fmr < strictestRate(model) && "fmr_unsupported",
].filter(Boolean);

export function newKeyCard({ caller, collection, model, make }) {
  const name = textInput({ name: "name", required: true });
  const roles = Object.entries(ROLES).filter(([value]) => value !== "directory" || !caller.groups);
  const role = menu(roles.map(([value, [label]]) => [value, label]));
  const rates = ROUND_RATES.filter((each) => strictestRate(model) <= each && each <= (caller.max_fmr ?? 1));
  const rate = menu([["", "No limit"], ...rates.map((each) => [each, oneIn(each)])]);
  const [groups, expiry] = [listInput("groups"), dateInput("expires_at")];
  const [challengeOnly, badgeOnly, liveness, everywhere] = [tickBox(), tickBox(), tickBox(), tickBox()];
  const roleField = field("Role", role, " ");
  const reachText = h("span");
  const reach = checkbox(reachText, everywhere);
  const risk = h("small.caution");
  const address = field("Address to paste into the directory", textInput({ value: scimAddress(), readOnly: true }),
    scimAddress().startsWith("https:") ? "With the key as its secret token." : "A directory needs https. Tell whoever runs the service.");
  const limits = h("div.stack", {},
    checkbox("Take faces only with a head turn, never from a photo", challengeOnly),
    risk,
    checkbox("Need a badge, and never search everyone", badgeOnly),
    model.liveness_threshold !== null && checkbox("Require liveness in every photo", liveness),
    field("Only for the groups", groups, "With commas between them. Leave it empty for everyone."),
    field("Laxest rate", rate, "How often a stranger may pass."));
  const triesLimits = [...limits.children].filter((each) => !each.contains(groups));
  const [submit, error] = [h("button.primary", {}, "Make key"), errorLine()];

  function showRole() {
    fill(roleField.querySelector("small"), ROLES[role.value][1]);
    challengeOnly.checked = role.value === "door";
    everywhere.checked = false;
    fill(reachText, role.value === "admin" ? "Let it manage the whole service: webhooks, and every collection, now or later"
      : role.value === "viewer" && collection.collection_id === DEFAULT_COLLECTION && "Let it also read /metrics, which count every collection");
    reach.hidden = !reachText.textContent || !isOperator(caller);
    [limits.hidden, address.hidden] = [role.value === "directory", role.value !== "directory"];
    triesLimits.forEach((each) => { each.hidden = role.value === "viewer"; });
    showRisk();
  }

  function showRisk() {
    fill(risk, role.value === "door" && !challengeOnly.checked && "Without a head turn, a printed photo can open this door.");
  }

  async function send() {
    const detail = dateFault("Last day", expiry);
    if (detail) throw new Problem({ detail, field: "expires_at" });
    await make({
      name: name.value,
      role: role.value,
      collection: everywhere.checked ? null : collection.collection_id,
      expires_at: expiry.value || null,
      ...(!limits.hidden && {
        groups: itemsIn(groups).length ? itemsIn(groups) : null,
        max_fmr: Number(rate.value) || null,
        challenge_only: challengeOnly.checked,
        badge_only: badgeOnly.checked,
        require_liveness: liveness.checked,
      }),
    });
    editor.reset();
    showRole();
  }

  [role.onchange, challengeOnly.onchange] = [showRole, showRisk];
  const editor = form("stack", () => name.reportValidity() && change(submit, error, send),
    field("Name", name, "Such as the door's. The trail shows it."),
    roleField,
    reach, address, limits,
    field("Last day", expiry, "Optional."),
    submit, error);
  editor.noValidate = true;
  showRole();
  return card("Make a key", editor);
}
