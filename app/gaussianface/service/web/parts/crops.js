// The two aligned faces, and the heat map over their blend.
import { h } from "../core/dom.js";

const [WIDTH, HEIGHT] = [120, 150];
const AGREE = [30, 100, 255];
const DIFFER = [255, 130, 0];
const FULL_COLOUR = 5; // The log likelihood ratio at which a patch's colour is strongest.

/** The elements that show two crops, with their heat map if there is one. */
export function cropFigures(crops, heatMap) {
  const [first, second] = crops.map((crop) => (pen) => pen.drawImage(crop, 0, 0));
  return [
    h("div.crops", {},
      figure("crop-a", "First", "The first face, aligned", first),
      figure("crop-b", "Second", "The second face, aligned", second),
      heatMap && figure("heat", "Agreement", "Heat map of agreement",
        (pen) => drawHeatMap(pen, crops, heatMap))),
    heatMap && h("small", {},
      "Places in ", h("b.agree", {}, "blue"), " speak for one person, and those in ",
      h("b.differ", {}, "orange"), " for two. The verdict weighs them all together."),
  ];
}

function figure(id, caption, description, draw) {
  const canvas = h("canvas", { id, width: WIDTH, height: HEIGHT, role: "img", ariaLabel: description });
  draw(canvas.getContext("2d"));
  return h("figure", {}, canvas, h("figcaption", {}, caption));
}

function drawHeatMap(pen, crops, heatMap) {
  pen.drawImage(crops[0], 0, 0);
  pen.globalAlpha = 0.5;
  pen.drawImage(crops[1], 0, 0);
  const blend = pen.getImageData(0, 0, WIDTH, HEIGHT);
  const fullColour = Math.max(FULL_COLOUR, ...heatMap.agreement.flat().map((each) => Math.abs(each) / 2));
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    const agreement = agreementAt(heatMap, pixel % WIDTH, Math.floor(pixel / WIDTH));
    const strength = 0.65 * Math.min(1, Math.abs(agreement) / fullColour);
    const grey = blend.data[4 * pixel + 1];
    const colour = agreement > 0 ? AGREE : DIFFER;
    blend.data.set(colour.map((level) => grey + strength * (level - grey)), 4 * pixel);
  }
  pen.putImageData(blend, 0, 0);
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
