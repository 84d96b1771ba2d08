// A person's consent, and a copy of all that is held about them.
import { subjectPath } from "../../core/api.js";
import { button, card, errorLine, facts, fill, form, h, isolated } from "../../core/dom.js";
import { saveFile } from "../../core/download.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { consentField } from "../../parts/consent.js";
import { ask } from "../../parts/question.js";
import { personText } from "../../parts/subject-labels.js";

export function privacyCard(person) {
  const { api, id, signal, timeZone } = person;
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
      + "Their name, dates and trail stay. This cannot be undone.";
    const agreed = await ask({ title: "Withdraw their consent?", text, confirm: "Withdraw and delete faces", signal });
    if (agreed) await setConsent(null);
  }), "danger");

  const download = button("Download their record", () => change(download, error, async () => {
    const held = await api.json("GET", `${subjectPath(id)}/record`);
    saveFile(new Blob([JSON.stringify(held, null, 2)], { type: "application/json" }), `record-${id}.json`);
  }));

  function show({ consent }) {
    [recorder.hidden, withdraw.hidden] = [Boolean(consent), !consent];
    fill(summary, consent
      ? facts({
        "Consented": timeText(consent.given_at, timeZone),
        "How": isolated(consent.method),
        "To": consent.notice && isolated(consent.notice),
      })
      : h("p.quiet", {}, "No consent is recorded."));
  }

  const element = card("Privacy", summary, recorder, h("div.row", {}, download, withdraw),
    h("small", {}, "The record is all that the service holds about them, to give them when they ask."), error);
  return { element, show };
}
