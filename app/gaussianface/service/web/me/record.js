// A person's record in one collection, and what they can do about it.
import { button, errorLine, facts, fill, h, isolated } from "../core/dom.js";
import { saveFile } from "../core/download.js";
import { timeText, validityText } from "../core/format.js";
import { actionText, decisionOf } from "../parts/trail-words.js";
import { ask, guarded } from "./calls.js";

const RECENT_ENTRIES = 20;
const KEPT_OUT = {
  not_yet_valid: "Your access has not begun yet.",
  expired: "Your access has ended. Ask an admin if that is a mistake.",
};

export function recordPart({ record, consent_notice: notice, display_name: owner }, { timeZone, isOneOfSeveral, reload }) {
  const { subject } = record, { consent, faces, consent_withdrawn_at: withdrawnAt } = subject;
  const [error, withdrawal, when] = [errorLine(), h("section"), (time) => timeText(time, timeZone)];
  const action = (label, kind, work) => button(label, ({ target }) => guarded(target, error, work, reload), kind);
  const path = `me/records/${subject.uid}`;

  function offerWithdrawal() {
    fill(withdrawal, button("Withdraw my consent", confirmWithdrawal, "plain.danger"));
    return withdrawal;
  }

  function confirmWithdrawal() {
    fill(withdrawal,
      h("h2", { tabIndex: -1 }, "Withdraw your consent?"),
      h("p", {}, "Your face will be deleted, so no door will recognise you. Your other details stay. To enrol again, you will need an admin's invitation."),
      action("Withdraw and delete my face", "primary.danger", async () => {
        await ask("DELETE", `${path}/consent`);
        await reload();
        document.querySelector("h1").focus();
      }),
      button("Keep my consent", () => offerWithdrawal().firstChild.focus(), "plain"));
    withdrawal.firstChild.focus();
  }

  const [title, advice] = withdrawnAt ? ["You have withdrawn your consent", "Your face has been deleted. To enrol again, ask an admin for an invitation."]
    : faces.length ? ["You are enrolled", "Only an admin can change your face."]
    : ["You are not enrolled yet", "It is your choice. Enrolling takes a minute, and needs this device's camera. If you cannot turn your head, ask an admin for another way."];
  const listed = (items) => items.length > 0 && isolated(items.join(", "));
  const download = () => saveFile(new Blob([JSON.stringify(record, null, 2)], { type: "application/json" }), "my-record.json");
  return h("article", {},
    h("h2", {}, isOneOfSeveral && [isolated(owner ?? record.collection), ": "], title),
    h("p", {}, advice, " ", KEPT_OUT[subject.status], subject.locked && " Too many of your tries have failed. Ask an admin to unlock you."),
    !withdrawnAt && !faces.length && [
      notice && h("blockquote", { tabIndex: 0, dir: "auto" }, notice),
      action("Enrol my face", "primary", async () => location.assign((await ask("POST", `${path}/invitation`)).url))],
    facts({
      "Name": subject.name && isolated(subject.name),
      "Id": isolated(subject.subject_id),
      "Email": subject.email && isolated(subject.email),
      "Badges": listed(subject.badges),
      "Groups": listed(subject.groups),
      "Access": validityText(subject, timeZone),
      "Enrolled": faces.length > 0 && `${when(faces[0].created_at)}. No photo is kept.`,
      "Consented": consent && when(consent.given_at),
      "Withdrew": withdrawnAt && when(withdrawnAt),
    }),
    consent?.notice && h("details", {}, h("summary", {}, "What you agreed to"), h("blockquote", { tabIndex: 0, dir: "auto" }, consent.notice)),
    h("details", {}, h("summary", {}, `Recent activity (times in ${timeZone})`),
      h("ul", {}, record.trail.slice(0, RECENT_ENTRIES).map((entry) => h("li", {}, h("time", { dateTime: entry.time }, when(entry.time)), entryText(entry))))),
    button("Download my whole record", download, "plain"),
    (consent || faces.length > 0) && offerWithdrawal(),
    error);
}

function entryText({ action, decision, key, key_name: name }) {
  const what = [!(action === "update" && decision) && actionText(action), decision && decisionOf(decision)[0]].filter(Boolean).join(": ");
  return isolated(key === "self" ? `${what}, by you` : name ? `${what} · ${name}` : what);
}
