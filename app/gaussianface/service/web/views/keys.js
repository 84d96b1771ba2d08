// Named keys: make one, see its secret once, and revoke it.
import { addressOf } from "../core/address.js";
import { call, json } from "../core/api.js";
import {
  badge, button, card, checkbox, errorLine, field, fill, form, h, heading, isolated, menu, statusLine, textInput,
} from "../core/dom.js";
import { oneIn, timeText } from "../core/format.js";
import { notify } from "../core/notice.js";
import { change, sendAndCheck } from "../core/requests.js";
import { forgetKey } from "../core/session.js";
import { ask } from "../parts/question.js";
import { ROUND_RATES } from "../parts/rate-menu.js";
import { warningList } from "../parts/verdict.js";
import { warningText } from "../parts/warnings.js";

const SECRET_LOST = "If the key is in the list, nobody has its secret: revoke it, and make another.";

export async function keysView({ caller, signal }) {
  const [list, secret] = [h("ul.items"), h("div")];
  const listCard = card("Named keys", list,
    h("small", {}, "Keys from the service's settings are not listed, and cannot be revoked here."));
  const fetchKeys = async () => (await json("GET", "v1/keys")).keys;

  function show(keys) {
    fill(list, keys.length ? keys.map(row) : h("li.quiet", {}, "There are no named keys yet."));
  }

  function row(key) {
    const error = errorLine();
    const control = button("Revoke", () => change(control, error, () => revoke(key)), "small.danger");
    control.ariaLabel = `Revoke ${key.name}`;
    const about = [
      key.key_id,
      `made ${timeText(key.created_at, caller.time_zone)}`,
      key.max_fmr && `${oneIn(key.max_fmr)} or stricter`,
      key.require_liveness && "needs liveness",
    ];
    return h("li", {},
      h("div.who", {},
        h("a", { href: addressOf("trail", { key: key.key_id }), title: "Its trail" }, isolated(key.name)),
        h("small", {}, about.filter(Boolean).join(" · "))),
      badge(key.role), control, error);
  }

  async function revoke({ key_id: keyId, name }) {
    const own = keyId === caller.key_id;
    const text = `Whatever uses “${name}” is refused from now on.${own ? " You are using it yourself." : ""}`;
    if (!(await ask({ title: "Revoke this key?", text, confirm: "Revoke key", signal }))) return;
    const send = () => call("DELETE", `v1/keys/${encodeURIComponent(keyId)}`);
    if (own) return send().then(() => forgetKey(true));
    let left;
    const reload = async () => (left = await fetchKeys());
    await sendAndCheck(send, reload, (keys) => !keys.some((each) => each.key_id === keyId));
    if (secret.dataset.keyId === keyId) fill(secret);
    show(left);
    listCard.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }

  async function make(request) {
    try {
      const made = await json("POST", "v1/keys", { json: request });
      if (signal.aborted) return notify(`The key “${made.name}” was made after you left. ${SECRET_LOST}`);
      secret.dataset.keyId = made.key_id;
      fill(secret, secretCard(made, () => {
        fill(secret);
        listCard.querySelector("h2").focus();
      }));
      secret.querySelector("input").focus({ preventScroll: true });
      secret.scrollIntoView({ block: "nearest" });
    } catch (problem) {
      if (problem.unconfirmed) problem.message += ` ${SECRET_LOST}`;
      throw problem;
    } finally {
      await fetchKeys().then(show, (problem) => notify(`The list of keys is out of date. ${problem.message}`));
    }
  }

  show(await fetchKeys());
  return h("section", {}, heading("Keys"),
    h("div.columns", {}, listCard, h("div.stack", {}, newKeyCard(make), secret)));
}

function newKeyCard(make) {
  const name = textInput({ required: true });
  const role = menu([["door", "Door"], ["admin", "Admin"]]);
  const rate = menu([["", "No limit"], ...ROUND_RATES.map((each) => [each, oneIn(each)])]);
  const liveness = h("input", { type: "checkbox" });
  const [submit, error] = [h("button.primary", {}, "Make key"), errorLine()];
  const send = async () => {
    const limits = { max_fmr: Number(rate.value) || null, require_liveness: liveness.checked };
    await make({ name: name.value, role: role.value, ...limits });
    name.form.reset();
  };
  return card("Make a key", form("stack", () => change(submit, error, send),
    field("Name", name, "Such as the door's. The trail shows it."),
    h("div.pair", {}, field("Role", role), field("Laxest rate", rate)),
    checkbox("Require liveness in every try", liveness),
    submit, error));
}

function secretCard({ name, key, warnings }, close) {
  const input = textInput({ value: key, readOnly: true, className: "secret", onfocus: () => input.select() });
  const status = statusLine();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(key);
      fill(status, "Copied.");
    } catch { // Browsers offer the clipboard only over HTTPS or at localhost.
      input.focus();
      fill(status, "It is selected: copy it by hand.");
    }
  };
  return h("div.card.result", { "data-tone": "good" },
    h("h2", {}, "Key made: ", isolated(name)),
    field("Secret", input, "Copy it now. It is never shown again."),
    warningList(warnings.map(warningText)),
    h("div.row", {}, button("Copy", copy, "primary"), button("Done", close), status));
}
