// How a challenge ended, in words that say what to do next.
import { spelledOut } from "../../core/wording.js";
import { say, showVerdict } from "../../parts/verdict.js";

const NOT_LIVE = "Denied: not live";
const LOST = "The face was lost, or another came into view. Stand alone before the camera, and turn more slowly.";

const UNKNOWN = "Nobody is enrolled with this badge. Use another, or ask an admin.";
export const UNREAD = "This badge could not be read. Show it again, or type its number.";

export const isUnread = ({ code, field }) => code === "invalid_request" && field === "badge";

const REASONS = {
  timed_out: [NOT_LIVE, "The head did not turn in time. Turn it as soon as you are asked, then look back."],
  wrong_side: [NOT_LIVE, "The head turned the other way. Follow the arrow."],
  turned_early: [NOT_LIVE, "The head turned too early. Look at the camera until you are asked to turn."],
  no_movement: [NOT_LIVE, "The head jumped from one side to the other. Turn it more slowly."],
  face_changed: [NOT_LIVE, LOST],
  too_many_frames: [NOT_LIVE, "It took too long. Follow each prompt as soon as it appears."],
  expired: ["Not tried", "Nobody faced the camera in time."],
  abandoned: ["Denied: not finished", "The check stopped before its end. Try again."],
  locked: ["Denied", "Too many tries have failed. Wait half a minute, or ask an admin."],
  inactive: ["Denied", "This person is suspended, or outside their dates."],
  not_found: ["Denied", UNKNOWN],
  forbidden: ["Denied", "This person may not use this door."],
};

/** Only a challenge's `passed` or a badge's `admitted` admits. `hint` is the last one that the person saw. */
export function showOutcome(box, { passed, admitted, reason, verdict, subject_id: id }, hint) {
  if (admitted) return say(box, "good", "Admitted");
  if (verdict && verdict.match === passed) {
    const titles = { match: `Admitted: ${id}`, uncertain: "Denied: not sure", no_match: "Denied", not_live: NOT_LIVE };
    return showVerdict(box, verdict, titles, verdict.warnings);
  }
  const [title, advice] = REASONS[reason] ?? ["Denied", `${spelledOut(reason ?? "no_answer")}. Try again.`];
  say(box, "bad", title, advice, title === NOT_LIVE && hint);
}

export function showProblem(box, problem) {
  if (problem.code === "camera") say(box, "bad", "Not tried", problem.message);
  else if (isUnread(problem)) say(box, "bad", "Not tried", UNREAD);
  else if (problem.code === "not_found" && ["badge", "subject_id"].includes(problem.field)) say(box, "bad", "Denied", UNKNOWN);
  else if (problem.unconfirmed) say(box, "bad", "No answer", `${problem.message} Treat this as denied.`);
  else say(box, "bad", "Denied", problem.message);
}
