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

const DECISIONS = { match: ["Match", "good"], live: ["Live", "good"], ...REFUSALS, ...CHANGES };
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

/** The fields that a change set, such as "Name, end date". */
export const changesText = (fields) =>
  spelledOut(fields.map((name) => FIELDS[name] ?? name).join(", ").toLowerCase());
