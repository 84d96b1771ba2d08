// A link with which somebody enrols themselves, on their own phone.
import { button, errorLine, field, h, menu } from "../../core/dom.js";
import { timeText } from "../../core/format.js";
import { change } from "../../core/requests.js";
import { ask } from "../../parts/question.js";
import { showSecret } from "../../parts/secret.js";
import { personText } from "../../parts/subject-labels.js";
import { datesText } from "./questions.js";

const [HOUR, DAY] = [3600, 86_400];
const ONLY_HERE = "Browsers allow the camera only at an address that starts with https, so this link will not work "
  + "on another device. Tell whoever runs the service.";

/** `before` is whoever has the id already. `report` shows an outcome, as the view's own does. */
export async function offerLink({ api, caller, signal, report }, subjectId, details, before) {
  const life = menu([[HOUR, "An hour"], [DAY, "A day"], [7 * DAY, "A week"]]);
  life.value = DAY;
  const agreed = await ask({
    title: "Make a link to enrol?",
    text: before
      ? `${personText(before)} is already enrolled. The link adds a face that is like theirs.${datesText(details)}`
        + " Their name and groups stay as they are."
      : `Whoever opens the link first is enrolled as ${subjectId}, so send it only to that person. It asks for their consent.`,
    extra: field("The link works once, within", life),
    confirm: "Make link",
    tone: "primary",
    signal,
  });
  if (!agreed) return;
  const { name, groups, valid_from, valid_until } = details;
  const json = {
    subject_id: subjectId, enrol: true, expires_in: Number(life.value), valid_from, valid_until,
    ...(!before && { name: name || null, groups: groups ? groups.split(",") : null }),
  };
  const made = await api.json("POST", "v1/challenges", { json });
  // Behind a proxy the service may not know its own address, and then gives one without https.
  const own = new URL(`challenge/${made.challenge_id}#${made.token}`, document.baseURI).href;
  const secret = made.url.startsWith("https:") ? made.url : own;
  const warnings = secret.startsWith("https:") ? [] : [ONLY_HERE];
  const error = errorLine();
  const cancel = button("Cancel this link", () => change(cancel, error, async () => {
    await api.call("DELETE", `v1/challenges/${encodeURIComponent(made.challenge_id)}`);
    report("doubt", "Link cancelled", "It no longer works. If it had been used already, the person stays enrolled.");
  }));
  report("plain", `Link made for ${subjectId}`,
    `Nothing is enrolled until they use it. It works until ${timeText(made.expires_at, caller.time_zone)}.`,
    h("div.row", {}, cancel), error);
  if (!signal.aborted) showSecret({ title: "Link to enrol", name: subjectId, label: "Link", secret, warnings, signal });
}
