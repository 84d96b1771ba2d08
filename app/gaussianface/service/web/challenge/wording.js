// What a person is told during a challenge, by the service's codes.
export const PROMPTS = {
  face_camera: "Look at the camera",
  turn_left: "Turn your head left",
  turn_right: "Turn your head right",
};
export const RECONNECTING = "The connection was lost. Trying again…";

export const HINTS = {
  no_face: "Bring your face into the oval.",
  move_closer: "Move closer.",
  move_to_centre: "Bring your whole face into the oval.",
  more_light: "It is too dark. Turn on a light, or face a window.",
  less_light: "It is too bright. Move out of the direct light.",
  uncover_face: "Take off any mask or dark glasses.",
  look_straight: "Face the camera straight on.",
  hold_still: "Hold still for a moment.",
  turn_further: "Turn a little further.",
  turn_less: "Turn less far.",
  turn_slowly: "Turn more slowly.",
};

/** By the name of the browser's error. */
export const CAMERA_FAULTS = {
  NotAllowedError: "The camera is not allowed. Allow it in the settings beside the browser's address bar, then try again.",
  NotFoundError: "No camera was found. Connect one, or open this link on a phone.",
  NotReadableError: "The camera did not start. Close other programs that use it, then try again.",
  insecure: "Browsers allow the camera only at an address that starts with https. Tell whoever sent you here.",
  stopped: "The camera stopped. Check that it is connected, then try again.",
};
