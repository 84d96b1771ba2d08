// The service's warning codes in plain words.
const WARNINGS = {
  multiple_faces: "Several faces: only the largest was used.",
  small_face: "The face is very small.",
  blurred: "The face is blurred.",
  dark: "The face is dark.",
  overexposed: "The face is overexposed.",
  turned_away: "The head is turned away.",
  occluded: "Something covers the face.",
  cut_off: "The photo's edge cuts the face.",
  low_information: "The photo shows too little of who this is.",
  rotated: "The photo is on its side or upside down.",
  different_people: "The frames do not all show the same person.",
  subjects_skipped: "Some people who enrolled under an earlier model were not searched.",
  unlike_other_faces: "This face is unlike their others. If it is somebody else's, undo this.",
  keys_not_required: "No key is configured, so programs on this machine still need none.",
};

export const warningText = (code) => WARNINGS[code] ?? code;
