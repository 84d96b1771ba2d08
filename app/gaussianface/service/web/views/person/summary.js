// All of a person's details in one card, for a viewer, who can change none.
import { button, card, errorLine, facts, fill, h, isolated } from "../../core/dom.js";
import { saveFile } from "../../core/download.js";
import { count, timeText, validityText } from "../../core/format.js";
import { change } from "../../core/requests.js";

const listed = (items) => items.length > 0 && isolated(items.join(", "));

export function summaryCard(person) {
  const [summary, error, when] = [h("div"), errorLine(), (time) => timeText(time, person.timeZone)];
  const download = button("Download their record", () => change(download, error, async () => {
    saveFile(await person.send("GET", { path: "/record" }), `record-${person.subject.subject_id}.json`);
  }));

  function show(subject) {
    const { consent, consent_withdrawn_at: withdrawnAt } = subject;
    fill(summary, facts({
      "Subject id": isolated(subject.subject_id),
      "Earlier ids": listed(subject.former_ids),
      "Email": subject.email && isolated(subject.email),
      "Badges": listed(subject.badges) || "None",
      "Badge alone": subject.badge_alone && "Doors admit them without a face.",
      "Groups": listed(subject.groups),
      "Valid": validityText(subject, person.timeZone),
      "Faces": count(subject.faces.length, "face"),
      "Consent": consent ? isolated(`${when(consent.given_at)}, ${consent.method}`) : withdrawnAt ? `Withdrawn ${when(withdrawnAt)}` : "None is recorded",
      "Failed tries": String(subject.failures),
      "Last active": when(subject.active_at),
    }));
  }

  return { element: card("Details", summary, h("div.row", {}, download), error), show };
}
