// A person's consent, and a copy of all that is held about them.
import { button, card, errorLine, facts, fill, form, h, isolated } from "../../core/dom.js";
import { saveFile } from "../../core/download.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { consentField } from "../../parts/consent.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function privacyCard(person) {
  const { signal, timeZone } = person;
  const [summary, error, record] = [h("div", { role: "status" }), errorLine(), h("button", {}, "Record consent")];
  const method = consentField(person.collection, "Choose…");
  method.control.required = true;
  const recorder = form("stack", () => change(record, error, () => setConsent({ method: method.control.value })),
    method.element, h("div.row", {}, record));

  async function setConsent(consent) {
    await person.apply(
      () => person.send("PATCH", { json: { consent } }),
      (subject) => subject && Boolean(subject.consent) === Boolean(consent),
    );
    element.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }

  const withdraw = button("Withdraw consent", () => change(withdraw, error, async () => {
    const text = `All the faces of ${personText(person.subject)} will be deleted, so no door will know them. `
      + "Their details, badges and trail stay. They can be enrolled again only with new consent. This cannot be undone.";
    const agreed = await ask({ title: "Withdraw their consent?", text, confirm: "Withdraw and delete faces", signal });
    if (agreed) await setConsent(null);
  }), "danger");

  const download = button("Download their record", () => change(download, error, async () => {
    const held = JSON.parse(await (await person.send("GET", { path: "/record" })).text());
    saveFile(new Blob([JSON.stringify(held, null, 2)], { type: "application/json" }), `record-${held.subject.subject_id}.json`);
  }));

  function show({ consent, consent_withdrawn_at: withdrawnAt }) {
    record.textContent = withdrawnAt ? "Record new consent" : "Record consent";
    [recorder.hidden, withdraw.hidden] = [Boolean(consent), !consent];
    fill(summary, consent
      ? facts({
        "Consented": timeText(consent.given_at, timeZone),
        "How": isolated(consent.method),
        "To": consent.notice && isolated(consent.notice),
      })
      : withdrawnAt
        ? h("p.caution", {}, `They withdrew their consent at ${timeText(withdrawnAt, timeZone)}. Record new consent only if they have given it since.`)
        : h("p.quiet", {}, "No consent is recorded."));
  }

  const element = card("Privacy", summary, recorder, h("div.row", {}, download, withdraw),
    h("small", {}, "The record is all that the service holds about them, to give them when they ask."), error);
  return { element, show };
}
