// Whose page this is: the collection's name, logo and colour.
import { fill, h, isolated } from "../core/dom.js";

const WHITE_READS_BELOW = 0.179; // At this luminance, black and white both have a contrast of 4.58.

/** Of a colour such as "#1a2b3c", as WCAG defines it. */
function luminance(colour) {
  const linear = colour.match(/\w\w/g).map((hex) => parseInt(hex, 16) / 255)
    .map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4));
  return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2];
}

export function showBrand(holder, { display_name: name, logo, colour }) {
  if (colour) {
    document.documentElement.style.setProperty("--brand", colour);
    document.documentElement.style.setProperty("--on-brand", luminance(colour) < WHITE_READS_BELOW ? "#fff" : "#000");
  }
  fill(holder, logo && h("img", { src: logo, alt: "" }), name && isolated(name));
}
