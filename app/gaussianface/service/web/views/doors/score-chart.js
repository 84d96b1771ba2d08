// A histogram of the scores between different people, with the bar that a match must pass.
import { h } from "../../core/dom.js";
import { count } from "../../core/format.js";

const ROOM = 1.5; // Scores left free beyond the last column or the bar.

export function scoreChart({ histogram: { edges, counts }, threshold, margin }, raised) {
  const bins = counts.map((size, index) => ({ size, from: edges[index], to: edges[index + 1] })).filter(({ size }) => size);
  const left = Math.min(bins[0].from, threshold - margin) - 0.25;
  const right = Math.max(bins.at(-1).to, threshold + ROOM);
  const share = (score) => `${(100 * score) / (right - left)}%`;
  const placed = (selector, style, ...children) => {
    const part = h(selector, {}, ...children);
    Object.assign(part.style, style); // The page's policy forbids style attributes, but not this.
    return part;
  };
  // Heights are square roots, so that the few high scores, which are what matters, can be seen.
  const tallest = Math.sqrt(Math.max(...counts));
  const columns = bins.map(({ size, from, to }) => Object.assign(
    placed("span.column", { left: share(from - left), width: share(to - from), height: `${(100 * Math.sqrt(size)) / tallest}%` }),
    { title: `${count(size, "comparison")} from ${from} to ${to}` }));
  const description = `Scores between different people run from ${bins[0].from} to ${bins.at(-1).to}. `
    + `The bar is at ${threshold.toFixed(2)}.`;
  return h("figure.chart", {},
    h("div.plot", { role: "img", ariaLabel: description },
      placed("span.admitted", { left: share(threshold - left) }),
      columns,
      raised && placed("span.usual", { left: share(threshold - margin - left) })),
    h("div.row.ends", {}, h("small", {}, "Less alike"), h("small", {}, "More alike")),
    h("figcaption", {}, "Each column counts pairs of different people. A face must score past the green line to be admitted."
      + (raised ? " The dashed line is the usual bar." : "")));
}
