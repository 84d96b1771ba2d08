// Make and cancel an invitation: a link with which somebody enrols themselves, on their own phone.
import { button, errorLine, field, menu } from "../core/dom.js";
import { notify } from "../core/notice.js";
import { change } from "../core/requests.js";
import { ask } from "./question.js";
import { showSecret } from "./secret.js";
import { personText } from "./subject-labels.js";
import { decisionOf } from "./trail-words.js";
import { datesText } from "./validity-fields.js";
import { warningText } from "./warnings.js";

export const INVITE = "Send them a link";
const [HOUR, DAY] = [3600, 86_400];
const ONLY_HERE = "Browsers allow the camera only at an address that starts with https, so this link will not work "
  + "on another device. Tell whoever runs the service.";

/**
 * Ask, make the link and show it. Resolves to the service's reply, or to null if the user declined.
 * `details` are fields of a challenge, and `subject` is whoever has their `subject_id` already.
 */
export async function invite({ api, signal }, details, subject) {
  const life = menu([[HOUR, "An hour"], [DAY, "A day"], [7 * DAY, "A week"]]);
  life.value = DAY;
  const agreed = await ask({
    title: "Make a link to enrol?",
    text: effectOfLink(details, subject),
    extra: field("The link works once, within", life),
    confirm: "Make link",
    tone: "primary",
    signal,
  });
  if (!agreed) return null;
  const json = { ...details, enrol: true, expires_in: Number(life.value) };
  const made = await api.json("POST", "v1/challenges", { json, query: { if_uid: subject?.uid } });
  // Behind a proxy the service may not know its own address, and then gives one without https.
  const own = new URL(`challenge/${made.challenge_id}#${made.token}`, document.baseURI).href;
  const secret = made.url.startsWith("https:") ? made.url : own;
  const warnings = [...made.warnings.map(warningText), ...(secret.startsWith("https:") ? [] : [ONLY_HERE])];
  if (signal.aborted) notify(`The link for ${details.subject_id} was made after you left. Nobody has it, so make another.`);
  else showSecret({ title: "Link to enrol", name: details.subject_id, label: "Link", secret, warnings, signal });
  return made;
}

function effectOfLink(details, subject) {
  const anybody = "Whoever opens the link first is enrolled as them, so send it only to that person.";
  if (!subject) return `${details.subject_id} is added now, with no face. ${anybody} It asks for their consent.`;
  const [name, dates] = [personText(subject), datesText(details)];
  if (subject.faces.length) return `${name} is already enrolled. The link adds a face that is like theirs.${dates}`;
  return subject.consent_withdrawn_at
    ? `${name} has withdrawn their consent. The link asks for it again. ${anybody}${dates}`
    : `${name} has no face yet. ${anybody} It asks for their consent.${dates}`;
}

export const lastTryText = ({ reason }) => (reason ? `Last try: ${decisionOf(reason)[0].toLowerCase()}` : "Not tried yet");

/** A button and its error line. `reload` shows the invitations that are left. */
export function cancelControl(api, invitation, reload) {
  const error = errorLine();
  const control = button("Cancel link", () => change(control, error, async () => {
    const ended = await api.call("DELETE", `v1/invitations/${encodeURIComponent(invitation.id)}`).then(() => "is cancelled", (problem) => {
      if (problem.code !== "not_found") throw problem;
      return "had ended already, and may have been used";
    });
    notify(`The link for ${personText(invitation)} ${ended}.`);
    await reload();
  }), "small.danger");
  control.ariaLabel = `Cancel link for ${invitation.subject_id}`;
  return [control, error];
}
