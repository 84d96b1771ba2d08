// The view that compares one photo with an enrolled person, or with everyone. It admits nobody.
import { addressOf } from "../core/address.js";
import { json, subjectPath } from "../core/api.js";
import { checkbox, field, form, h, heading, textInput } from "../core/dom.js";
import { Latest } from "../core/requests.js";
import { PhotoSlot } from "../parts/photo-slot.js";
import { RateMenu } from "../parts/rate-menu.js";
import { personLink } from "../parts/subject-labels.js";
import { resultBox, say, showVerdict } from "../parts/verdict.js";

const SEE_PHOTO = "See the message on the photo.";
const COMPARISON_ONLY = "This is a comparison only. Nothing shows that the person is here, so do not let them in on it.";

export async function photoView({ api, caller, options, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const trying = new Latest(signal);
  const slot = new PhotoSlot("photo-door", "Photo", signal, clear);
  const liveness = h("input", { type: "checkbox", checked: caller.require_liveness, disabled: caller.require_liveness });
  const id = textInput({ value: options.id ?? "", required: caller.badge_only });
  const rate = new RateMenu("door-rate", caller);
  const box = resultBox("door-verdict");

  function clear() {
    trying.cancel();
    slot.clearResult();
    say(box, "", "No answer yet", "This only compares faces, and a print would match too. "
      + "It goes in the trail, and a miss counts towards a lock.");
  }

  function compare() {
    if (trying.running) return;
    slot.takePhoto();
    slot.dropIfUsed();
    clear();
    say(box, "", "Comparing…");
    const claimed = id.value.trim();
    if (document.activeElement === id) id.select(); // A reader types the next badge over this one.
    trying.run(async (signal) => {
      const image = await slot.photo();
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
    const titles = {
      match: `The photo matches: ${verdict.subject_id}`,
      uncertain: "Denied: not sure",
      no_match: "Denied",
      not_live: "Denied: not live",
    };
    showVerdict(box, verdict, titles, verdict.warnings.filter((code) => !aboutPhoto(code)));
    if (verdict.match) {
      box.dataset.tone = "plain";
      box.firstChild.after(h("p", {}, h("b", {}, COMPARISON_ONLY)));
    }
    slot.showFace(verdict.face, verdict.warnings.filter(aboutPhoto));
    linkTo(verdict.subject_id);
  }

  function linkTo(subjectId) {
    if (subjectId && caller.role === "admin") box.append(personLink({ subject_id: subjectId }, "Open this person"));
  }

  rate.offer(model.min_fmr[model.default_method]);
  clear();
  return h("section", {},
    heading("Try a photo", h("a.button.small", { href: addressOf("door") }, "Use the camera")),
    h("div.columns", {},
      form("card.stack", compare,
        h("div.pair", {},
          slot.element,
          h("div.stack", { oninput: clear },
            field("Subject id", id, !caller.badge_only && "Leave it empty to search everyone."),
            model.liveness_threshold !== null && checkbox("Check for a print or a screen", liveness))),
        h("div.options.one", { oninput: clear }, rate.element, h("button.primary", {}, "Compare")),
        rate.note),
      box));
}
