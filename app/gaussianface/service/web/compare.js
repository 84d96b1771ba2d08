// The view that compares two photos.
import { call, json } from "./api.js";
import { drawCrops } from "./crops.js";
import { byId } from "./dom.js";
import { PhotoSlot } from "./photo.js";
import { offerRates, say, showVerdict } from "./verdict.js";

const TITLES = { match: "The same person", uncertain: "Not sure", no_match: "Different people" };
const PATCH_METHODS = ["bc", "fe", "fe-bc"];

const box = byId("compare-verdict");
const slots = { image_a: new PhotoSlot("photo-a", clear), image_b: new PhotoSlot("photo-b", clear) };
let card = null;
let latest = 0; // An answer about earlier photos or options must not be shown.

function clear() {
  latest++;
  byId("why").hidden = true;
  byId("compare-error").textContent = "";
  say(box, "No answer yet", "Add two photos and press Compare, or try the samples.");
}

async function compare() {
  clear();
  const asked = latest;
  for (const slot of Object.values(slots)) slot.error = slot.blob ? "" : "Add a photo here.";
  const images = { image_a: slots.image_a.blob, image_b: slots.image_b.blob };
  if (!images.image_a || !images.image_b) return;
  const options = card ? {
    method: byId("method").value,
    fmr: byId("compare-rate").value,
    explain: card.methods.some((name) => PATCH_METHODS.includes(name)),
  } : {};
  say(box, "Comparing…", "");
  try {
    const verdict = await json("POST", "v1/verify", images, options);
    if (asked !== latest) return;
    showVerdict(box, verdict, TITLES);
    slots.image_a.draw(verdict.faces.a);
    slots.image_b.draw(verdict.faces.b);
    const crops = await Promise.all(Object.values(images).map(alignedCrop));
    if (asked !== latest) return;
    drawCrops(crops, verdict.heat_map);
    byId("why").hidden = false;
  } catch (problem) {
    if (asked !== latest) return;
    say(box, "No answer", "The photos could not be compared. Treat this as no match.");
    if (problem.field in slots) slots[problem.field].error = problem.message;
    else byId("compare-error").textContent = problem.message;
  }
}

async function alignedCrop(image) {
  return createImageBitmap(await (await call("POST", "v1/align", { image })).blob());
}

async function loadSamples(second) {
  const load = async (slot, name) => slot.set(await (await call("GET", `samples/${name}`)).blob());
  try {
    await Promise.all([load(slots.image_a, "one.jpg"), load(slots.image_b, second)]);
    await compare();
  } catch (problem) {
    byId("compare-error").textContent = problem.message;
  }
}

const offerMethodsRates = () => offerRates(byId("compare-rate"), card.min_fmr[byId("method").value]);

export const compareView = {
  configure(modelCard) {
    card = modelCard;
    byId("method").replaceChildren(...card.methods.map((name) => new Option(name)));
    byId("method").value = card.default_method;
    offerMethodsRates();
    clear();
  },
  enter() {},
  leave: () => Object.values(slots).forEach((slot) => slot.stopCamera()),
};

byId("method").onchange = offerMethodsRates;
byId("compare-form").onchange = clear;
byId("compare-form").onsubmit = (event) => {
  event.preventDefault();
  compare();
};
for (const button of document.querySelectorAll("[data-sample]")) {
  button.onclick = () => loadSamples(button.dataset.sample);
}
clear();
