// The consent that a collection asks for, and how long it keeps people and their trail.
import { Problem, call, json } from "../../core/api.js";
import { collectionPath } from "../../core/collections.js";
import { card, checkbox, errorLine, field, fill, form, h, statusLine } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { change, sendAndCheck } from "../../core/requests.js";
import { ask } from "../../parts/question.js";

/** What a period deletes, given its length in words. */
const DELETES = {
  subject_retention_days: (days) => `Everybody who has not enrolled or matched for ${days} will be deleted.`,
  audit_retention_days: (days) => `The trail's entries will be deleted once they are ${days} old.`,
};

export async function policyCard({ caller, collection, signal }) {
  const usual = await json("GET", "v1/collections", { signal });
  const whenEmpty = (name) => `Empty means ${usual[name] ? count(usual[name], "day") : "no limit"}.`;
  const days = (name) => h("input", { name, type: "number", min: 0, max: 365_000, step: "any", inputMode: "decimal" });
  const required = h("input", { name: "require_consent", type: "checkbox" });
  const notice = h("textarea", { name: "consent_notice", rows: 3 });
  const [people, entries] = [days("subject_retention_days"), days("audit_retention_days")];
  const [submit, status, error] = [h("button.primary", {}, "Save"), statusLine(), errorLine()];
  const number = ({ value }) => (value === "" ? null : Number(value));
  const [path, edited] = [collectionPath(collection.collection_id), new Set()];

  function show(policy) {
    edited.clear();
    required.checked = policy.require_consent;
    notice.value = policy.consent_notice ?? "";
    people.value = policy.subject_retention_days ?? "";
    entries.value = policy.audit_retention_days ?? "";
  }

  // It compares with what is stored now, which a lost reply or another admin may have changed.
  async function save() {
    const stored = await json("GET", path);
    const changes = Object.entries({
      require_consent: required.checked,
      consent_notice: notice.value.trim() || null,
      subject_retention_days: number(people),
      audit_retention_days: number(entries),
    }).filter(([name, value]) => edited.has(name) && value !== stored[name]);
    if (!changes.length) {
      show(stored);
      return fill(status, "Nothing has changed.");
    }
    const [zero] = changes.find(([, value]) => value === 0) ?? [];
    if (zero) throw new Problem({ detail: "A period must be longer than 0 days.", field: zero });
    const period = (name, own) => own ?? usual[name] ?? Infinity;
    const losses = changes
      .filter(([name, value]) => name in DELETES && period(name, value) < period(name, stored[name]))
      .map(([name, value]) => DELETES[name](count(period(name, value), "day")));
    const text = `${losses.join(" ")} This cannot be undone.`;
    if (losses.length && !(await ask({ title: "Keep data for less time?", text, confirm: "Save and delete", signal }))) return;
    let saved;
    await sendAndCheck(
      () => call("PATCH", path, { json: Object.fromEntries(changes) }),
      async () => (saved = await json("GET", path)),
      (policy) => changes.every(([name, value]) => policy[name] === value),
    );
    show(saved);
    fill(status, "Saved.");
  }

  const inputs = h("fieldset.stack", { disabled: Boolean(caller.groups) },
    checkbox("Enrol only people whose consent is recorded", required),
    field("What people agree to", notice, "The notice's text or its address. People who enrol themselves are shown it."),
    field("Days to keep a person who is not seen", people,
      `Counted from their last enrolment or match. ${whenEmpty("subject_retention_days")}`),
    field("Days to keep the trail", entries, whenEmpty("audit_retention_days")));
  inputs.oninput = ({ target }) => {
    edited.add(target.name);
    fill(status);
  };
  show(collection);
  return card("Consent and retention", form("stack", () => change(submit, error, save), inputs,
    caller.groups
      ? h("p.quiet", {}, "These affect everybody, so a key with groups cannot change them.")
      : h("div.row", {}, submit, status),
    error));
}
