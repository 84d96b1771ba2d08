// Whether a person may enter: their suspension and their lock.
import { addressOf } from "../../core/address.js";
import { button, card, errorLine, facts, fill, h, isolated } from "../../core/dom.js";
import { count, timeText, validityText } from "../../core/format.js";
import { change } from "../../core/requests.js";

export function accessCard(person) {
  const { timeZone } = person;
  const [summary, error] = [h("div", { role: "status" }), errorLine()];

  const suspend = button("", () => change(suspend, error, () => {
    const suspended = !person.subject.suspended;
    return person.apply(
      () => person.send("PATCH", { json: { suspended } }),
      (subject) => subject?.suspended === suspended,
    );
  }));
  const unlock = button("Unlock", () => change(unlock, error, async () => {
    await person.apply(() => person.send("DELETE", { path: "/lock" }), (subject) => subject?.failures === 0);
    element.querySelector("h2").focus({ preventScroll: true }); // The button is gone.
  }), "primary");

  const tryDoor = h("a.button", {}, "Try the door");
  const element = card("Access", h("div.row", {}, suspend, tryDoor, unlock), error, summary);

  function show(subject) {
    suspend.textContent = subject.suspended ? "Reinstate" : "Suspend";
    tryDoor.href = addressOf("door", { badge: subject.badges[0] });
    tryDoor.hidden = !subject.faces.length;
    unlock.hidden = !subject.locked;
    fill(summary, facts({
      "Subject id": isolated(subject.subject_id),
      "Earlier ids": subject.former_ids.length > 0 && isolated(subject.former_ids.join(", ")),
      "Suspended": subject.suspended && "They are kept out until you reinstate them.",
      "Valid": validityText(subject, timeZone),
      "Failed tries": failuresText(subject),
      "Last active": timeText(subject.active_at, timeZone),
    }));
  }

  return { element, show };
}

function failuresText({ failures, locked, disabled }) {
  const tries = `${count(failures, "miss", "misses")} in a row.`;
  if (disabled) return `${tries} They are kept out until you unlock them.`;
  if (locked) return `${tries} Each further miss brings a wait, until they match or you unlock them.`;
  return failures ? tries : "None";
}
