// What a door has measured: how its own camera scores strangers, and the bar that follows.
import { button, errorLine, facts, fill, h, tag } from "../../core/dom.js";
import { count, oneIn } from "../../core/format.js";
import { Latest } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { scoreChart } from "./score-chart.js";

const NOTICEABLE = 0.005; // A smaller margin would read as 0.00.
const LARGE = 1; // From this margin, owners are refused often enough to be worth a look at the camera.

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

/** It loads when it is opened. Without a `door`, it is about the enrolled faces. */
export function measuredDetails({ api, caller, signal }, door, title) {
  const [body, error, loading] = [h("div.stack"), errorLine(), new Latest(signal)];
  const showError = (problem) => fill(error, problem.message);

  const load = () => loading.run(async (signal) => {
    const { fmr, enrolled, keys } = await api.json("GET", "v1/rates", { query: { fmr: door?.fmr }, signal });
    // A new key starts with what the old one had measured, and so has at least as much.
    const own = keys.filter((key) => door?.key_ids.includes(key.key_id) && key.model === enrolled[0].model)
      .sort((a, b) => a.comparisons - b.comparisons).at(-1);
    fill(error);
    if (!door) fill(body, findings(enrolled[0], fmr, ENROLLED));
    else if (!own) fill(body, h("p", {}, CAMERA.waiting));
    else fill(body, findings(own, fmr, CAMERA), caller.role === "admin" && !caller.groups && h("div.row", {}, button("Measure afresh", forget)));
  }, showError);

  async function forget() {
    const text = "Do this after you have moved or replaced its camera. "
      + "Until it has recognised a few people again, it uses the bar of the enrolled faces.";
    if (!await ask({ title: `Forget what ${title} has measured?`, text, confirm: "Forget", signal })) return;
    await api.call("DELETE", "v1/rates", { query: { key: door.name }, signal }).then(load, showError);
  }

  const summary = h("summary", {}, door ? "How it tells people apart" : "How the enrolled faces tell people apart");
  return h("details", { ontoggle: ({ target }) => target.open && load() }, summary, body, error);
}

function findings(measured, fmr, words) {
  const { people, comparisons, enough, margin, threshold } = measured;
  const raised = margin >= NOTICEABLE;
  const finding = !enough ? words.waiting
    : raised ? `Different people look more alike than usual ${words.whom}. The bar is raised to keep to ${oneIn(fmr)} strangers.`
    : `Nothing measured ${words.whom} so far calls for a higher bar. The usual one is set to let ${oneIn(fmr)} strangers pass.`;
  const state = !enough ? ["Still measuring"] : raised ? ["Bar raised", "doubt"] : ["Usual bar"];
  return [
    h("p", {}, tag(...state), " ", finding, enough && margin >= LARGE && ` ${words.advice}`),
    comparisons > 0 && scoreChart(measured, raised),
    facts({
      "Measured on": `${count(people, "person", "people")}, in ${count(comparisons, "comparison")}`,
      "Bar": raised ? `${threshold.toFixed(2)}, raised by ${margin.toFixed(2)}` : threshold.toFixed(2),
    }),
  ];
}
