// The two aligned faces, and the heat map over their blend.
import { byId } from "./dom.js";

const [WIDTH, HEIGHT] = [120, 150];
const AGREE = [30, 100, 255];
const DIFFER = [255, 130, 0];
const FULL_COLOUR = 5; // The log likelihood ratio at which a patch's colour is strongest.

export function drawCrops(crops, heatMap) {
  const [first, second, both] = ["crop-a", "crop-b", "heat"].map((id) => {
    Object.assign(byId(id), { width: WIDTH, height: HEIGHT });
    return byId(id).getContext("2d");
  });
  first.drawImage(crops[0], 0, 0);
  second.drawImage(crops[1], 0, 0);
  for (const part of document.querySelectorAll(".heat")) part.hidden = !heatMap;
  if (!heatMap) return;
  both.drawImage(crops[0], 0, 0);
  both.globalAlpha = 0.5;
  both.drawImage(crops[1], 0, 0);
  const blend = both.getImageData(0, 0, WIDTH, HEIGHT);
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    const agreement = agreementAt(heatMap, pixel % WIDTH, Math.floor(pixel / WIDTH));
    const strength = 0.65 * Math.min(1, Math.abs(agreement) / FULL_COLOUR);
    const grey = blend.data[4 * pixel + 1];
    const colour = agreement > 0 ? AGREE : DIFFER;
    blend.data.set(colour.map((level) => grey + strength * (level - grey)), 4 * pixel);
  }
  both.putImageData(blend, 0, 0);
}

/** Patches overlap, so a pixel takes their mean, weighted by nearness to their centres. */
function agreementAt({ x: lefts, y: tops, side, agreement }, x, y) {
  const nearness = (edge, at) => Math.exp(-8 * ((at - edge) / side - 0.5) ** 2);
  let [sum, total] = [0, 0];
  tops.forEach((top, row) => lefts.forEach((left, column) => {
    const weight = nearness(top, y) * nearness(left, x);
    sum += weight * agreement[row][column];
    total += weight;
  }));
  return sum / total;
}
