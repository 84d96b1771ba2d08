// The trail's codes in words.
import { spelledOut } from "../core/wording.js";

export const ACTIONS = {
  verify: "Try with a badge",
  identify: "Try with no badge",
  enrol: "Enrol",
  update: "Change",
  upgrade: "Renew face",
  unlock: "Unlock",
  delete_face: "Remove face",
  delete: "Delete",
  expire: "Delete as unused",
  create_key: "Make key",
  revoke_key: "Revoke key",
};

/** Why a try did not admit, each with its label and tone. */
export const REFUSALS = {
  no_match: ["No match", "bad"],
  uncertain: ["Not sure", "doubt"],
  not_live: ["Not live", "bad"],
  abandoned: ["Walked away", "doubt"],
  not_started: ["Picture too poor", "doubt"],
  door_refused: ["Stopped at the door", "doubt"],
  locked: ["Locked", "bad"],
  inactive: ["Suspended or out of date", "bad"],
  unlike_other_faces: ["Not their face", "bad"],
  not_found: ["Unknown badge or id", "bad"],
  forbidden: ["Key not allowed", "bad"],
  no_face: ["No face", "doubt"],
  multiple_faces: ["Several faces", "doubt"],
  unreadable_image: ["Unreadable photo", "doubt"],
  fmr_unsupported: ["Rate too strict", "doubt"],
  model_mismatch: ["Model missing", "doubt"],
  liveness_unavailable: ["No liveness model", "doubt"],
  unavailable: ["Stored face unreadable", "doubt"],
};

export const CHANGES = {
  created: ["Added"],
  invited: ["Invited"],
  invitation_cancelled: ["Invitation cancelled"],
  already_enrolled: ["Face already enrolled", "doubt"],
  suspended: ["Suspended"],
  reinstated: ["Reinstated"],
  rates_forgotten: ["Door's bar reset"],
  collection_changed: ["Settings changed"],
  collection_deleted: ["Collection deleted"],
  renamed: ["Id changed"],
  consent_withdrawn: ["Consent withdrawn"],
};

export const WITHOUT_A_FACE = { badge_alone: ["Badge alone", "good"], door_opened: ["Opened by the door", "doubt"] };

const DECISIONS = { match: ["Match", "good"], live: ["Live", "good"], ...WITHOUT_A_FACE, ...REFUSALS, ...CHANGES };
const REASONS = {
  timed_out: "Did not turn in time",
  wrong_side: "Turned the wrong way",
  turned_early: "Turned too early",
  no_movement: "Head jumped",
  face_changed: "Face lost or changed",
  expired: "Ran out of time",
  scene_hidden: "Room hidden",
  bad_parity: "Garbled card",
  wrong_facility: "Another site's card",
  unknown_format: "Unknown kind of card",
};
const FIELDS = {
  valid_from: "Start date",
  valid_until: "End date",
  require_consent: "Whether consent is needed",
  subject_retention_days: "Days to keep a person",
  audit_retention_days: "Days to keep the trail",
};

export const actionText = (code) => ACTIONS[code] ?? spelledOut(code);

/** Its label and its tone. */
export const decisionOf = (code) => DECISIONS[code] ?? [spelledOut(code)];

/** Why a try was refused. */
export const reasonText = (code) => REASONS[code] ?? decisionOf(code)[0];

/** The fields that a change set, such as "Name, end date". */
export const changesText = (fields) =>
  spelledOut(fields.map((name) => FIELDS[name] ?? name).join(", ").toLowerCase());
