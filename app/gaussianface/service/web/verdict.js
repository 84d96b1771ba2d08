// Verdicts and rates in plain words.
import { element } from "./dom.js";

const RATES = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5];
const USUAL_RATE = 1e-3;
const WARNINGS = {
  multiple_faces: "A photo shows several faces. Only the largest was used.",
  small_face: "A face is very small.",
  blurred: "A face is blurred.",
  dark: "A face is dark.",
  overexposed: "A face is overexposed.",
  turned_away: "A head is turned away.",
  rotated: "A photo lies on its side or upside down.",
  already_enrolled: "This face is already enrolled under another id.",
  unlike_other_faces: "This face is unlike the subject's others.",
};

const oneIn = (rate) => `1 in ${Math.round(1 / rate).toLocaleString("en")}`;

function percent(probability) {
  if (probability > 0.9999) return "over 99.99%";
  return probability < 0.0001 ? "under 0.01%" : `${(100 * probability).toFixed(2)}%`;
}

/** Φ, by Page's approximation, which is within 0.0002. */
const normal = (z) => 1 / (1 + Math.exp(-1.5976 * z * (1 + 0.04417 * z * z)));

export function offerRates(select, lowest) {
  const wanted = Math.max(lowest, Number(select.value) || USUAL_RATE);
  const rates = new Set([...RATES.filter((rate) => rate >= lowest), lowest]);
  select.replaceChildren(...[...rates].map((rate) => new Option(oneIn(rate), rate)));
  select.value = rates.has(wanted) ? wanted : Math.max(lowest, USUAL_RATE);
}

export function say(box, title, text, tone = "", warnings = []) {
  box.dataset.tone = tone;
  box.replaceChildren(element("h3", title), element("p", text));
  if (warnings.length) {
    box.append(element("ul", ...warnings.map((code) => element("li", WARNINGS[code] ?? code))));
  }
}

export function showVerdict(box, verdict, titles) {
  const bar = `a bar that about ${oneIn(verdict.fmr)} strangers would pass`;
  const reasons = {
    match: `The likeness is above ${bar}.`,
    uncertain: `There is some likeness, but it is below ${bar}. Treat it as no match, and try a better photo.`,
    no_match: "The evidence points to somebody else.",
  };
  const { decision, probability, score, variance, threshold } = verdict;
  say(box, titles[decision], reasons[decision], decision, verdict.warnings);
  if (score === null) return;
  const [mean, spread] = [score * Math.sqrt(1 + variance), 1.96 * Math.sqrt(variance)];
  const range = new Set([mean - spread, mean + spread].map((z) => percent(normal(z))));
  const within = `${range.size > 1 ? "" : "all "}${[...range].join(" to ")}`;
  const figures = {
    "Probability": `${percent(probability)}, at even odds beforehand`,
    "Uncertainty": `variance ${variance.toPrecision(2)}; 95% range: ${within}`,
    "Score": `${score.toFixed(2)}; a match needs ${threshold.toFixed(2)}`,
  };
  const rows = Object.entries(figures).map(([name, v]) => [element("dt", name), element("dd", v)]);
  box.append(element("dl", ...rows.flat()));
}
