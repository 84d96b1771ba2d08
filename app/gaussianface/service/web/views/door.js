// The view that tries the door: the person turns their head as asked, and is verified or searched for.
import { addressOf } from "../core/address.js";
import { json } from "../core/api.js";
import { button, field, form, h, heading, textInput } from "../core/dom.js";
import { RateMenu } from "../parts/rate-menu.js";
import { personLink } from "../parts/subject-labels.js";
import { resultBox, say } from "../parts/verdict.js";
import { showOutcome, showProblem } from "./door/outcomes.js";
import { DoorTries } from "./door/tries.js";

export async function doorView({ api, caller, options, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const tries = new DoorTries(api, signal);
  const id = textInput({ value: options.id ?? "", required: caller.badge_only });
  const rate = new RateMenu("door-rate", caller);
  const box = resultBox("door-verdict");
  const stage = h("div.card.stack", { hidden: true, id: "door-camera" }, tries.camera.element, button("Cancel", cancel));

  function clear() {
    say(box, "", "Nobody at the door", "The camera asks the person to turn their head, which a print cannot do. "
      + "The try is real: it goes in the trail, and a miss counts towards a lock.");
  }

  function end() {
    tries.camera.close();
    if (stage.contains(document.activeElement)) id.focus({ preventScroll: true });
    [stage.hidden, box.hidden] = [true, false];
  }

  function cancel() {
    if (!tries.running) return;
    tries.cancel();
    end();
    clear();
  }

  function tryDoor() {
    const claimed = id.value.trim();
    if (document.activeElement === id) id.select(); // A reader types the next badge over this one.
    tries.start(claimed, rate.value, {
      onStart() {
        clear();
        [stage.hidden, box.hidden] = [false, true];
        stage.scrollIntoView({ block: "nearest" });
      },
      onOutcome(outcome) {
        end();
        showOutcome(box, outcome, tries.camera.lastHint);
        linkTo(outcome.subject_id);
      },
      onProblem(problem) {
        end();
        showProblem(box, problem);
        if (["locked", "inactive"].includes(problem.code)) linkTo(claimed);
      },
    });
  }

  function linkTo(subjectId) {
    if (subjectId && caller.role === "admin") box.append(personLink(subjectId, "Open this person"));
  }

  const toPhoto = h("a", { href: addressOf("photo") }, "Compare a photo instead");
  toPhoto.onclick = () => { toPhoto.href = addressOf("photo", { id: id.value.trim() }); };
  document.addEventListener("visibilitychange", () => document.hidden && cancel(), { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && cancel(), { signal });
  rate.offer(model.min_fmr[model.default_method]);
  clear();
  return h("section.door", {},
    heading("Try the door", h("a.button.small", { href: addressOf("tablet") }, "Full screen")),
    h("div.columns", {},
      form("card.stack", tryDoor,
        h("div.fields", { oninput: clear },
          field("Subject id", id, !caller.badge_only && "Leave it empty to search everyone."), rate.element),
        h("button.primary", {}, "Try the door"),
        rate.note,
        !caller.challenge_only && toPhoto),
      h("div.stack", {}, stage, box)));
}
