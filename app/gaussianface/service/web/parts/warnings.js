// The service's warning codes in plain words.
import { spelledOut } from "../core/wording.js";

const WARNINGS = {
  multiple_faces: "Several faces: only the largest was used.",
  small_face: "The face is very small.",
  blurred: "The face is blurred.",
  dark: "The face is dark.",
  overexposed: "The face is overexposed.",
  turned_away: "The head is turned away.",
  steep: "The face is seen from too far above or below.",
  occluded: "Something covers the face.",
  cut_off: "The photo's edge cuts the face.",
  low_information: "The photo shows too little of who this is.",
  rotated: "The photo is on its side or upside down.",
  same_photo: "Both photos are the same file, so the match shows nothing.",
  different_people: "The frames do not all show the same person.",
  subjects_skipped: "Some people who enrolled under an earlier model were not searched.",
  already_enrolled: "This face is also enrolled under another id.",
  likelier_another_subject: "This face is much more like somebody else who is enrolled.",
  unlike_other_faces: "This face is unlike their others. If it is somebody else's, undo this.",
  expired: "Their end date has passed, so no door will admit them. An admin can set a later one.",
  suspended: "They are suspended, so no door will admit them. An admin can reinstate them.",
  keys_not_required: "No key is configured, so programs on this machine still need none.",
  liveness_unavailable: "No photo can be tried with this key: it needs a liveness model, and none is loaded.",
  fmr_unsupported: "Every try with this key fails: its rate is stricter than the model can hold.",
};

export const warningText = (code) => WARNINGS[code] ?? `${spelledOut(code)}.`;
