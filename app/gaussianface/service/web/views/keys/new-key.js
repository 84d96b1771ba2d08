// The form that makes a key. It offers only limits that the service can meet.
import { card, checkbox, errorLine, field, form, h, menu, textInput } from "../../core/dom.js";
import { oneIn } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { ROUND_RATES } from "../../parts/rate-menu.js";

const strictestRate = (model) => model.min_fmr[model.default_method];

/** Warning codes for the limits of a key that make its tries fail under this model. */
export const faultsOf = (key, model) => [
  key.require_liveness && model.liveness_threshold === null && "liveness_unavailable",
  key.max_fmr && key.max_fmr < strictestRate(model) && "fmr_unsupported",
].filter(Boolean);

export function newKeyCard(make, model) {
  const name = textInput({ required: true });
  const role = menu([["door", "Door"], ["admin", "Admin"]]);
  const rates = ROUND_RATES.filter((each) => each >= strictestRate(model));
  const rate = menu([["", "No limit"], ...rates.map((each) => [each, oneIn(each)])]);
  const liveness = h("input", { type: "checkbox" });
  const [submit, error] = [h("button.primary", {}, "Make key"), errorLine()];
  const send = async () => {
    const limits = { max_fmr: Number(rate.value) || null, require_liveness: liveness.checked };
    await make({ name: name.value, role: role.value, ...limits });
    name.form.reset();
  };
  return card("Make a key", form("stack", () => change(submit, error, send),
    field("Name", name, "Such as the door's. The trail shows it."),
    h("div.fields", {}, field("Role", role), field("Laxest rate", rate)),
    model.liveness_threshold !== null && checkbox("Require liveness in every try", liveness),
    submit, error));
}
