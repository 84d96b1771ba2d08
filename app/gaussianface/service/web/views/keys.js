// Named keys: make one, see its secret once, and revoke it.
import { addressOf } from "../core/address.js";
import { call, json } from "../core/api.js";
import { DEFAULT_COLLECTION, reachesAllCollections } from "../core/collections.js";
import { button, card, errorLine, fill, h, heading, isolated, tag } from "../core/dom.js";
import { clockTime } from "../core/format.js";
import { notify } from "../core/notice.js";
import { change, sendAndCheck } from "../core/requests.js";
import { REVOKED, forgetKey } from "../core/session.js";
import { hasExpired, limitsOf, roleTag, scimAddress } from "../parts/key-labels.js";
import { ask } from "../parts/question.js";
import { showSecret } from "../parts/secret.js";
import { warningList } from "../parts/verdict.js";
import { warningText } from "../parts/warnings.js";
import { faultsOf, newKeyCard } from "./keys/new-key.js";

const SECRET_LOST = "If the key is in the list, nobody has its secret: revoke it, and make another.";

export async function keysView({ api, caller, collection, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const list = h("ul.items");
  const listCard = card("Named keys", list,
    h("small", {}, "Keys from the service's settings are not listed, and cannot be revoked here."));
  const fetchKeys = async () => (await json("GET", "v1/keys")).keys
    .filter((key) => (key.collection ?? DEFAULT_COLLECTION) === collection.collection_id);

  function show(keys) {
    fill(list, keys.length ? keys.map(row) : h("li.quiet", {}, "There are no named keys yet."));
  }

  function row(key) {
    const error = errorLine();
    const control = button("Revoke", () => change(control, error, () => revoke(key)), "small.danger");
    control.ariaLabel = `Revoke ${key.name}`;
    const about = [
      `Made ${clockTime(key.created_at, caller.time_zone).date}`,
      reachesAllCollections(key) && "manages every collection",
      key.role === "directory" && scimAddress(),
      ...limitsOf({ ...key, collection: null }, caller.time_zone),
    ];
    return h("li", {},
      h("div.who", {},
        h("a", { href: addressOf("trail", { key: key.key_id }), title: `The trail of ${key.key_id}` }, isolated(key.name)),
        h("small", {}, about.filter(Boolean).join(" · ")),
        warningList(faultsOf(key, model).map(warningText))),
      hasExpired(key) && tag("Expired", "bad"), roleTag(key.role), caller.role === "admin" && control, error);
  }

  async function revoke({ key_id: keyId, name }) {
    const own = keyId === caller.key_id;
    const text = `Whatever uses “${name}” is refused from now on.${own ? " You are using it yourself." : ""}`;
    if (!(await ask({ title: "Revoke this key?", text, confirm: "Revoke key", signal }))) return;
    const send = () => call("DELETE", `v1/keys/${encodeURIComponent(keyId)}`);
    if (own) return send().then(() => forgetKey(REVOKED));
    let left;
    const reload = async () => (left = await fetchKeys());
    await sendAndCheck(send, reload, (keys) => !keys.some((each) => each.key_id === keyId));
    show(left);
    listCard.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }

  async function make(request) {
    try {
      const made = await json("POST", "v1/keys", { json: request });
      const warnings = [...made.warnings.map(warningText), ...(await emptyGroups(made))];
      if (signal.aborted) return notify(`The key “${made.name}” was made after you left. ${SECRET_LOST}`);
      const advice = made.role === "directory" && `Paste it into the directory, with the address ${scimAddress()}`;
      showSecret({ title: "Key made", name: made.name, secret: made.key, advice, warnings, signal });
    } catch (problem) {
      if (problem.unconfirmed) problem.message += ` ${SECRET_LOST}`;
      throw problem;
    } finally {
      await fetchKeys().then(show, (problem) => notify(`The list of keys is out of date. ${problem.message}`));
    }
  }

  /** A misspelt group would keep everybody out, so say which have no members. */
  async function emptyGroups({ groups }) {
    const sizeOf = (group) => api.json("GET", "v1/subjects", { query: { group, limit: 1 } })
      .then(({ total }) => total, () => null);
    const sizes = await Promise.all((groups ?? []).map(sizeOf));
    return sizes.flatMap((size, index) => (size === 0 ? [`Nobody is in the group “${groups[index]}” yet.`] : []));
  }

  show(await fetchKeys());
  return h("section", {}, heading("Keys"),
    h("div.columns", {}, listCard, caller.role === "admin" && newKeyCard({ caller, collection, model, make })));
}
