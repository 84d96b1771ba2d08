// The view that tries the door: the person turns their head as asked, and is verified or searched for.
import { addressOf } from "../core/address.js";
import { json } from "../core/api.js";
import { button, field, form, h, heading, textInput } from "../core/dom.js";
import { showBesideField } from "../core/field-errors.js";
import { RateMenu } from "../parts/rate-menu.js";
import { addressFor } from "../parts/subject-labels.js";
import { resultBox, say } from "../parts/verdict.js";
import { UNREAD, isUnread, showOutcome, showProblem } from "./door/outcomes.js";
import { DoorTries } from "./door/tries.js";

export async function doorView({ api, caller, options, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const tries = new DoorTries(api, signal);
  const badge = textInput({ name: "badge", value: options.badge ?? options.id ?? "", required: caller.badge_only });
  const rate = new RateMenu("door-rate", caller);
  const box = resultBox("door-verdict");
  const stage = h("div.card.stack", { hidden: true, id: "door-camera" }, tries.camera.element, button("Cancel", cancel));

  function clear() {
    say(box, "", "Nobody at the door", "The camera asks the person to turn their head, which a print cannot do. "
      + "The try is real: it goes in the trail, and a miss counts towards a lock.");
  }

  function end() {
    tries.camera.close();
    if (stage.contains(document.activeElement)) badge.focus({ preventScroll: true });
    [stage.hidden, box.hidden] = [true, false];
  }

  function cancel() {
    if (!tries.running) return;
    tries.cancel();
    end();
    clear();
  }

  function tryDoor() {
    const claimed = badge.value.trim();
    if (document.activeElement === badge) badge.select(); // A reader types the next badge over this one.
    tries.start(claimed, rate.value, {
      onStart() {
        clear();
        [stage.hidden, box.hidden] = [false, true];
        stage.scrollIntoView({ block: "nearest" });
      },
      onOutcome(outcome) {
        end();
        showOutcome(box, outcome, tries.camera.lastHint);
        if (outcome.subject_id) offer(addressFor("person", outcome));
      },
      onProblem(problem) {
        end();
        showProblem(box, problem);
        if (["locked", "inactive"].includes(problem.code)) offer(addressOf("person", { badge: claimed }));
        if (isUnread(problem)) showBesideField(badge.form, { field: "badge", message: UNREAD });
      },
    });
  }

  function offer(href) {
    if (caller.role === "admin") box.append(h("a", { href }, "Open this person"));
  }

  const toPhoto = h("a", { href: addressOf("photo", { id: options.id }) }, "Compare a photo instead");
  document.addEventListener("visibilitychange", () => document.hidden && cancel(), { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && cancel(), { signal });
  rate.offer(model.min_fmr[model.default_method]);
  clear();
  return h("section.door", {},
    heading("Try the door", h("a.button.small", { href: addressOf("tablet") }, caller.role === "door" ? "Full screen" : "Add a tablet")),
    h("div.columns", {},
      form("card.stack", tryDoor,
        h("div.fields", { oninput: clear },
          field("Badge", badge, !caller.badge_only && "Leave it empty to search everyone."), rate.element),
        h("button.primary", {}, "Try the door"),
        rate.note,
        !caller.challenge_only && toPhoto),
      h("div.stack", {}, stage, box)));
}
