// The box that shows a result, and verdicts in plain words.
import { facts, fill, h } from "../core/dom.js";
import { oneIn } from "../core/format.js";
import { warningText } from "./warnings.js";

const NOT_LIVE = "This looks like a print or a screen. If it is a real person, have them face the camera "
  + "in even light, with nothing that glares behind them, and take a new photo.";

export const resultBox = (id) => h("div.card.result", { id, role: "status" });

/** `tone` is "good", "doubt", "bad" or "plain" for a result, and empty while there is none. */
export function say(box, tone, title, ...details) {
  box.dataset.tone = tone;
  const parts = details.map((each) => (typeof each === "string" && each ? h("p", {}, each) : each));
  fill(box, h("h2", {}, title), ...parts);
  if (tone) box.firstChild.scrollIntoView({ block: "nearest" });
}

export const warningList = (texts) =>
  texts.length > 0 && h("ul.warnings", {}, texts.map((text) => h("li", {}, text)));

/** `titles` has one for each decision. `warnings` are the codes not shown beside a photo. */
export function showVerdict(box, verdict, titles, warnings) {
  const denial = ["uncertain", "not_live"].includes(verdict.decision) ? verdict.decision : "no_match";
  const outcome = verdict.match ? "match" : denial;
  const bar = `a bar that about ${oneIn(verdict.fmr)} strangers would pass`;
  const [tone, reason] = {
    match: ["good", `The likeness is above ${bar}.`],
    uncertain: ["doubt", `There is some likeness, but it is below ${bar}. Treat it as no match, and try a better photo.`],
    no_match: ["bad", verdict.score === null
      ? "Nobody who may enter now matches this face."
      : "The evidence points to somebody else."],
    not_live: ["bad", NOT_LIVE],
  }[outcome];
  const mixed = verdict.warnings.includes("different_people"); // Its warning is the reason.
  // The likeness did not decide these, and a high one would read as a success.
  const overruled = mixed || outcome === "not_live" || verdict.warnings.includes("likelier_another_subject");
  say(box, tone, titles[outcome], !mixed && reason, warningList(warnings.map(warningText)),
    verdict.score !== null && !overruled && h("details", {}, h("summary", {}, "The figures"), facts(figures(verdict))));
}

function figures({ probability, score, variance, threshold, threshold_basis: basis, liveness }) {
  const [mean, spread] = [score * Math.sqrt(1 + variance), 1.96 * Math.sqrt(variance)];
  const range = new Set([mean - spread, mean + spread].map((z) => percent(normal(z))));
  const within = `${range.size > 1 ? "" : "all "}${[...range].join(" to ")}`;
  return {
    Score: `${score.toFixed(2)}; a match needs ${threshold.toFixed(2)} (${basis})`,
    Probability: `${percent(probability)}, at even odds beforehand`,
    Uncertainty: `95% range: ${within}`,
    Liveness: liveness && `${liveness.score.toFixed(4)}; a live face needs ${liveness.threshold.toFixed(4)}`,
  };
}

function percent(probability) {
  if (probability > 0.9999) return "over 99.99%";
  return probability < 0.0001 ? "under 0.01%" : `${(100 * probability).toFixed(2)}%`;
}

/** Φ, by Page's approximation, which is within 0.0002. */
const normal = (z) => 1 / (1 + Math.exp(-1.5976 * z * (1 + 0.04417 * z * z)));
