// Webhooks: each one's state, a test, and the form that adds one.
import { call, json } from "../../core/api.js";
import { button, card, errorLine, field, fill, form, h, menu, statusLine, tag, textInput } from "../../core/dom.js";
import { count, timeText } from "../../core/format.js";
import { notify } from "../../core/notice.js";
import { change, sendAndCheck } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { showSecret } from "../../parts/secret.js";
import { actionText } from "../../parts/trail-words.js";

const TRIES = ["verify", "identify"];
const SECRET_LOST = "If the webhook is in the list, nobody has its secret: remove it, and add it again.";
const pathOf = ({ webhook_id: id }) => `v1/webhooks/${encodeURIComponent(id)}`;
const nameOf = (hook) => hook.url || hook.webhook_id; // An unreadable webhook has no address.

export async function webhooksCard({ caller, collection, collections, signal }) {
  const [list, outcome] = [h("ul.items"), statusLine()];
  const several = collections.length > 1;

  async function reload() {
    const { webhooks } = await json("GET", "v1/webhooks");
    fill(list, webhooks.length ? webhooks.map(row) : h("li.quiet", {}, "There are no webhooks yet."));
    return webhooks;
  }

  function row(hook) {
    const error = errorLine();
    const action = (label, work, kind) => {
      const control = button(label, () => change(control, error, () => work(hook)), kind);
      return Object.assign(control, { ariaLabel: `${label} ${nameOf(hook)}` });
    };
    const about = [
      hook.actions?.map(actionText).join(", ") ?? "Everything",
      several && (hook.collection ? `collection ${hook.collection}` : "every collection"),
      hook.delivered_at && `last delivered ${timeText(hook.delivered_at, caller.time_zone)}`,
      hook.waiting > 0 && `${count(hook.waiting, "entry", "entries")} waiting`,
    ];
    return h("li", {},
      h("div.who.whole-line", {}, h("b", {}, nameOf(hook)), h("small", {}, about.filter(Boolean).join(" · ")),
        hook.error && h("small.caution", {}, hook.error),
        hook.paused_until && h("small", {}, `Nothing is sent until ${timeText(hook.paused_until, caller.time_zone)}, or until a test passes.`),
        hook.state === "disabled" && h("small", {}, "Nothing is sent until a test passes.")),
      stateOf(hook), action("Test", test, "small"), action("Remove", remove, "small.danger"), error);
  }

  async function test(hook) {
    fill(outcome, "Sending a test…");
    const reply = await json("POST", `${pathOf(hook)}/test`).finally(() => fill(outcome));
    await reload();
    fill(outcome, reply.delivered ? "The test was delivered." : `The test was not delivered. ${reply.error}`);
    element.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }

  async function remove(hook) {
    const text = `Nothing more is sent to ${nameOf(hook)}, and whatever is waiting for it is dropped.`;
    if (!(await ask({ title: "Remove this webhook?", text, confirm: "Remove webhook", signal }))) return;
    fill(outcome);
    const isGone = (left) => !left.some((each) => each.webhook_id === hook.webhook_id);
    await sendAndCheck(() => call("DELETE", pathOf(hook)), reload, isGone);
    element.querySelector("h2").focus({ preventScroll: true });
  }

  const url = textInput({ name: "url", type: "url", required: true });
  const sent = menu([["tries", "Tries at doors"], ["all", "The whole trail"]]);
  const [submit, error] = [h("button", {}, "Add webhook"), errorLine()];

  async function add() {
    const request = {
      url: url.value.trim(), actions: sent.value === "tries" ? TRIES : null, collection: collection.collection_id,
    };
    try {
      const made = await json("POST", "v1/webhooks", { json: request });
      if (signal.aborted) return notify(`The webhook was added after you left. ${SECRET_LOST}`);
      url.form.reset();
      const advice = "The receiver checks each message's signature with it.";
      showSecret({ title: "Webhook added", name: made.url, secret: made.secret, advice, signal });
    } catch (problem) {
      if (problem.unconfirmed) problem.message += ` ${SECRET_LOST}`;
      throw problem;
    } finally {
      await reload().catch((problem) => notify(`The list of webhooks is out of date. ${problem.message}`));
    }
  }

  const element = card("Webhooks",
    h("p.quiet", {}, "A webhook sends the trail's new entries to another system, such as an access-control system."),
    list, outcome,
    form("stack", () => change(submit, error, add),
      field("Receiver's address", url, several && `It gets the entries of the collection ${collection.collection_id}.`),
      field("Send it", sent), h("div.row", {}, submit), error));
  await reload();
  return element;
}

/** One that has never delivered, or that is behind, is not shown as working. */
function stateOf({ state, waiting, delivered_at: deliveredAt, paused_until: pausedUntil }) {
  if (pausedUntil) return tag("Paused", "bad");
  if (state === "active" && waiting > 0) return tag("Catching up", "doubt");
  if (state === "active") return deliveredAt ? tag("Working", "good") : tag("Nothing sent yet");
  return tag({ failing: "Failing", disabled: "Switched off", unreadable: "Encryption key missing" }[state], "bad");
}
