// What each door has measured: how its own camera scores strangers, and the bar that follows.
import { json } from "../core/api.js";
import { button, errorLine, facts, fill, h, heading, isolated, tag } from "../core/dom.js";
import { count, oneIn } from "../core/format.js";
import { Latest } from "../core/requests.js";
import { keyName } from "../parts/key-labels.js";
import { ask } from "../parts/question.js";
import { RateMenu } from "../parts/rate-menu.js";
import { scoreChart } from "./rates/score-chart.js";

const NOTICEABLE = 0.005; // A smaller margin would read as 0.00.
const LARGE = 1; // From this margin, owners are refused often enough to be worth a look at the camera.

export async function ratesView({ api, caller, signal }) {
  const model = await json("GET", "v1/model", { signal });
  const [rate, cards, error] = [new RateMenu("rates-rate", caller), h("div.columns.even"), errorLine()];
  const loading = new Latest(signal);

  function load() {
    for (const part of [cards, error]) fill(part);
    return loading.run(async (signal) => {
      const { fmr, enrolled, keys } = await api.json("GET", "v1/rates", { query: { fmr: rate.value }, signal });
      const older = (measured) => measured.model !== enrolled[0].model;
      fill(cards,
        keys.map((key) => rateCard(keyName(key.key_id, key.key_name), key, fmr, older(key), CAMERA, !caller.groups && resetButton(key))),
        enrolled.map((faces) => rateCard("Enrolled faces", faces, fmr, older(faces), ENROLLED)),
        !keys.length && h("p.card.quiet", {}, "A door appears here once it has recognised somebody, and two or more people are enrolled."));
    }, (problem) => fill(error, problem.message));
  }

  function resetButton({ key_id: key, key_name: name }) {
    return button("Measure afresh", async () => {
      const text = "Do this after you have moved or replaced its camera. "
        + "Until it has recognised a few people again, it uses the bar of the enrolled faces.";
      if (!await ask({ title: `Forget what ${keyName(key, name)} has measured?`, text, confirm: "Forget", signal })) return;
      await api.call("DELETE", "v1/rates", { query: { key }, signal }).then(load, (problem) => fill(error, problem.message));
    });
  }

  rate.offer(model.min_fmr[model.default_method]);
  rate.element.oninput = load;
  await load();
  return h("section.stack", {},
    h("div", {}, heading("Rates"),
      h("div.card.columns", {},
        h("p", {}, "Each door compares the people whom it recognises with others who are enrolled. If its camera "
          + "makes different people look alike, it raises its own bar. It never lowers it, and there is nothing to set."),
        h("div.field", {}, rate.element, h("small", {}, "This changes only what is shown here.")))),
    error, cards);
}

const CAMERA = {
  whom: "at this camera",
  waiting: "It has not seen enough different people yet. Until then it uses the bar of the enrolled faces.",
  advice: "Owners are refused more often too. Put the camera at eye level, in even light, and enrol people with it.",
};
const ENROLLED = {
  whom: "in the enrolled photos",
  waiting: "Too few people are enrolled to measure, so doors start from the usual bar.",
  advice: "Every door starts from this bar. Clearer photos, taken at eye level, would lower it.",
};

function rateCard(title, measured, fmr, older, words, action) {
  const { people, comparisons, enough, margin, threshold } = measured;
  const raised = margin >= NOTICEABLE;
  const finding = !enough ? words.waiting
    : raised ? `Different people look more alike than usual ${words.whom}. The bar is raised to keep to ${oneIn(fmr)} strangers.`
    : `Nothing measured ${words.whom} so far calls for a higher bar. The usual one is set to let ${oneIn(fmr)} strangers pass.`;
  const state = !enough ? ["Still measuring"] : raised ? ["Bar raised", "doubt"] : ["Usual bar", "good"];
  return h("section.card.stack", { "aria-label": title },
    h("div.row", {}, h("h2", {}, isolated(title)), tag(...state), older && tag("Earlier model")),
    h("p", {}, finding, enough && margin >= LARGE && ` ${words.advice}`),
    comparisons > 0 && scoreChart(measured, raised),
    facts({
      "Measured on": `${count(people, "person", "people")}, in ${count(comparisons, "comparison")}`,
      "Bar": raised ? `${threshold.toFixed(2)}, raised by ${margin.toFixed(2)}` : threshold.toFixed(2),
    }),
    action && h("div.row", {}, action));
}
