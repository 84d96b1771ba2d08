// What to tell a person whose challenge has ended. The service never tells the page whether a face matched.
const BY_REASON = {
  timed_out: "failed.timed_out",
  wrong_side: "failed.wrong_side",
  turned_early: "failed.turned_early",
  no_movement: "failed.no_movement",
  face_changed: "failed.face_changed",
  too_many_frames: "failed.too_long",
  abandoned: "failed.too_long",
  expired: "failed.too_long",
};
const REFUSALS = {
  unlike_other_faces: "refused.other_face",
  poor_quality: "refused.poor_picture",
  no_face: "refused.poor_picture",
  locked: "refused.locked",
  inactive: "refused.no_access",
  forbidden: "refused.no_access",
  consent_required: "refused.no_access",
  not_found: "refused.no_access",
};
const LINK_MAY_CAUSE = ["timed_out", "no_movement", "abandoned", "too_many_frames"];

/**
 * The keys of a title and of the paragraphs under it. `retry` says whether this link can begin again,
 * and `leave` whether the person may be sent back to the site without reading it.
 *
 * `own` is what this page knows: that the challenge `ranHere`, the reason with which it `stopped`
 * it, whether the link `wasTroubled`, and the last `hint`.
 */
export function ending({ state, purpose, completed, reason }, own) {
  const retry = state === "waiting";
  const next = retry ? "next.same_link" : "next.new_link";
  const say = (title, paragraphs, more = {}) => ({ title, paragraphs: paragraphs.filter(Boolean), retry, ...more });
  if (completed && own.ranHere) {
    return purpose === "enrol"
      ? say("enrolled.title", ["enrolled.advice"], { leave: true })
      : say("complete.title", ["complete.result", "complete.if_refused"], { leave: true });
  }
  if (own.stopped === "cannot_turn") return say("cannot_turn.title", ["cannot_turn.advice"], { leave: true });
  if (own.stopped && !completed) return say("cancelled.title", ["cancelled.advice", next], { leave: true });
  if (state === "expired" && !(own.ranHere && reason === "abandoned")) return say("expired.title", [next]);
  if (!own.ranHere) return say("used.title", [purpose === "enrol" ? "used.advice" : next]);
  if (own.wasTroubled && LINK_MAY_CAUSE.includes(reason)) return say("connection.title", ["failed.connection", next]);
  if (BY_REASON[reason]) return say("failed.title", [BY_REASON[reason], own.hint && `hint.${own.hint}`, next]);
  const title = purpose === "enrol" ? "refused.enrol_title" : "refused.title";
  return REFUSALS[reason] ? say(title, [REFUSALS[reason]]) : say(title, ["refused.service", next]);
}
