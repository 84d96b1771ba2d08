// The view that compares two photos.
import { call, json } from "../core/api.js";
import { button, card, errorLine, field, fill, form, h, heading, menu } from "../core/dom.js";
import { Latest } from "../core/requests.js";
import { cropFigures } from "../parts/crops.js";
import { PhotoSlot } from "../parts/photo-slot.js";
import { RateMenu } from "../parts/rate-menu.js";
import { resultBox, say, showVerdict } from "../parts/verdict.js";

const TITLES = {
  match: "The same person",
  uncertain: "Not sure",
  no_match: "Different people",
  not_live: "The second face is not live",
};
const PATCH_METHODS = ["bc", "fe", "fe-bc"]; // Only a bundle with one of these gives a heat map.
const METHODS = {
  "fused": "Network",
  "fe-bc-net": "GaussianFace, network",
  "fe-bc": "GaussianFace, texture",
  "bc": "Texture, classifier only",
  "fe": "Texture, features only",
  "jb": "Joint Bayesian",
  "2d-jb": "Joint Bayesian in 2D",
};
const FIELDS = ["image_a", "image_b"];

export async function compareView({ caller, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const [comparing, explaining] = [new Latest(signal), new Latest(signal)];
  const slots = [["photo-a", "First photo"], ["photo-b", "Second photo"]]
    .map(([id, label]) => new PhotoSlot(id, label, signal, clear));
  const method = menu(model.methods.map((name) =>
    [name, `${METHODS[name] ?? name}${name === model.default_method ? " (usual)" : ""}`]));
  const rate = new RateMenu("compare-rate", caller);
  const [box, why, error] = [resultBox("compare-verdict"), h("div", { id: "why" }), errorLine()];
  const explain = model.methods.some((name) => PATCH_METHODS.includes(name));

  function clear() {
    comparing.cancel();
    explaining.cancel();
    for (const slot of slots) slot.clearResult();
    fill(why);
    fill(error);
    say(box, "", "No answer yet", "Add two photos and press Compare, or try the samples.");
  }

  function compare() {
    if (comparing.running) return;
    for (const slot of slots) slot.takePhoto();
    clear();
    say(box, "", "Comparing…");
    let photos;
    comparing.run(async (signal) => {
      photos = await Promise.all(slots.map((slot) => slot.photo()));
      signal.throwIfAborted();
      if (photos.includes(null)) return noAnswer();
      const images = { image_a: photos[0], image_b: photos[1] };
      const query = { method: method.value, fmr: rate.value, explain };
      showResult(await json("POST", "v1/verify", { images, query, signal }), photos);
    }, (problem) => {
      noAnswer();
      const side = FIELDS.indexOf(problem.field);
      if (side < 0) return fill(error, problem.message);
      slots[side].showError(problem.message);
      // The service names only the first photo at fault.
      explaining.run((signal) => alignedCrop(photos[1 - side], signal), (other) => {
        if (other.field === "image") slots[1 - side].showError(other.message);
      });
    });
  }

  const noAnswer = () =>
    say(box, "bad", "No answer", "The photos could not be compared. Treat this as no match.");

  // The verdict stands whatever becomes of the further requests that illustrate it.
  function showResult(verdict, photos) {
    const faces = [verdict.faces.a, verdict.faces.b];
    const others = verdict.warnings.filter((code) => !faces.some((face) => face.warnings.includes(code)));
    showVerdict(box, verdict, TITLES, others);
    slots.forEach((slot, side) => slot.showFace(faces[side]));
    const showWhy = (...parts) => fill(why, card("What was compared", ...parts));
    explaining.run(async (signal) => {
      if (others.includes("multiple_faces")) await markCrowdedPhotos(photos, faces, signal);
      const crops = await Promise.all(photos.map((photo) => alignedCrop(photo, signal)));
      signal.throwIfAborted();
      showWhy(...cropFigures(crops, verdict.heat_map));
    }, (problem) => showWhy(h("p.quiet", {}, `The aligned faces cannot be shown. ${problem.message}`)));
  }

  async function markCrowdedPhotos(photos, faces, signal) {
    for (const [side, image] of photos.entries()) {
      const found = await json("POST", "v1/detect", { images: { image }, signal });
      const face = faces[side];
      if (found.faces.length > 1) slots[side].showFace(face, [...face.warnings, "multiple_faces"]);
    }
  }

  function sample(label, second) {
    return button(label, () => {
      ["one.jpg", second].forEach((name, side) =>
        slots[side].load((signal) => call("GET", `samples/${name}`, { signal })));
      compare();
    }, "small");
  }

  method.value = model.default_method;
  method.onchange = () => rate.offer(model.min_fmr[method.value]);
  method.onchange();
  const options = h("div.options", { oninput: clear },
    field("Method", method), rate.element, h("button.primary", {}, "Compare"));
  clear();
  return h("section", {},
    heading("Compare", h("div.row", { role: "group", ariaLabel: "Samples" },
      h("small.wide-only", {}, "Samples"),
      sample("One person", "two.jpg"), sample("Two people", "stranger.jpg"))),
    h("div.columns", {},
      form("card.stack", compare,
        h("div.pair", {}, slots.map((slot) => slot.element)), options, rate.note, error),
      h("div.stack", {}, box, why)));
}

async function alignedCrop(image, signal) {
  return createImageBitmap(await call("POST", "v1/align", { images: { image }, signal }));
}
