// The view that tries the door: it verifies a photo against an id, or searches everyone.
import { json, subjectPath } from "../core/api.js";
import { checkbox, field, form, h, heading, textInput } from "../core/dom.js";
import { Latest } from "../core/requests.js";
import { PhotoSlot } from "../parts/photo-slot.js";
import { RateMenu } from "../parts/rate-menu.js";
import { personLink } from "../parts/subject-labels.js";
import { resultBox, say, showVerdict } from "../parts/verdict.js";

const SEE_PHOTO = "See the message on the photo.";
const COMPARISON_ONLY = "This is a comparison only. Nothing shows that the person is here, so do not let them in on it.";
const FRAMES = 5;

export async function doorView({ api, caller, options, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const trying = new Latest(signal);
  const slot = new PhotoSlot("photo-door", "Photo", signal, photoChanged, FRAMES);
  const canCheck = model.liveness_threshold !== null;
  const liveness = h("input", {
    type: "checkbox", checked: caller.require_liveness, disabled: caller.require_liveness || !canCheck,
  });
  let livenessChosen = false;
  liveness.onchange = () => { livenessChosen = true; };
  const id = textInput({ value: options.id ?? "" });
  const rate = new RateMenu("door-rate", caller);
  const box = resultBox("door-verdict");

  function photoChanged() {
    if (slot.cameraOpen && canCheck && !livenessChosen) liveness.checked = true;
    clear();
  }

  function clear() {
    trying.cancel();
    slot.clearResult();
    say(box, "", "Nobody at the door",
      "Add a photo and try the door. The try is real: it goes in the trail, and a miss counts towards a lock.");
  }

  function tryDoor() {
    if (trying.running) return;
    slot.takePhoto();
    slot.dropIfUsed();
    clear();
    say(box, "", "Checking…");
    const claimed = id.value.trim();
    if (document.activeElement === id) id.select(); // A reader types the next badge over this one.
    trying.run(async (signal) => {
      const image = await slot.frames();
      signal.throwIfAborted();
      if (!image) return say(box, "bad", "Not tried", SEE_PHOTO);
      slot.markUsed();
      const path = claimed ? `${subjectPath(claimed)}/verify` : "v1/identify";
      const query = { fmr: rate.value, liveness: liveness.checked };
      showResult(await api.json("POST", path, { images: { image }, query, signal }));
    }, (problem) => {
      if (problem.field === "image") slot.showError(problem.message);
      if (problem.unconfirmed) say(box, "bad", "No answer", `${problem.message} Treat this as denied.`);
      else say(box, "bad", "Denied", problem.field === "image" ? SEE_PHOTO : problem.message);
      if (["locked", "inactive"].includes(problem.code)) linkTo(claimed);
    });
  }

  function showResult(verdict) {
    const aboutPhoto = (code) => code === "multiple_faces" || verdict.face.warnings.includes(code);
    const present = slot.fromCamera && verdict.liveness?.live;
    const titles = {
      match: `${present ? "Admitted" : "The photo matches"}: ${verdict.subject_id}`,
      uncertain: "Denied: not sure",
      no_match: "Denied",
      not_live: "Denied: not live",
    };
    showVerdict(box, verdict, titles, verdict.warnings.filter((code) => !aboutPhoto(code)));
    if (verdict.match && !present) {
      box.dataset.tone = "plain";
      box.firstChild.after(h("p", {}, h("b", {}, COMPARISON_ONLY)));
    }
    slot.showFace(verdict.face, verdict.warnings.filter(aboutPhoto), verdict.frames?.best);
    linkTo(verdict.subject_id);
  }

  function linkTo(subjectId) {
    if (subjectId && caller.role === "admin") box.append(personLink(subjectId, "Open this person"));
  }

  rate.offer(model.min_fmr[model.default_method]);
  clear();
  return h("section", {},
    heading("Try the door"),
    h("div.columns", {},
      form("card.stack", tryDoor,
        h("div.pair", {},
          slot.element,
          h("div.stack", { oninput: clear },
            field("Subject id", id, "Leave it empty to search everyone."), rate.element,
            checkbox(canCheck ? "Check liveness" : "Check liveness (no model is loaded)", liveness))),
        h("button.primary", {}, "Try the door"),
        rate.note),
      box));
}
