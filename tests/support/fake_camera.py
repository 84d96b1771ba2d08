"""A camera for any browser, which does as the challenge's page says."""

import json
from base64 import b64encode

from heads import FULL_TURN, STEP, head_frame
from photos import ONE

CAMERA_MODULE = "GET /web/challenge/camera.js"
# The head takes one step for each frame that is sent, and the frame waits until the video shows it.
# So a slow machine makes the head slow, and never makes it jump.
SCRIPT = """{
  const jpegs = JPEGS;
  const pictures = Promise.all(jpegs.map((text) =>
    createImageBitmap(new Blob([Uint8Array.from(atob(text), (each) => each.charCodeAt(0))]))));
  const canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 240 });
  const rest = (jpegs.length - 1) / 2, goals = { turn_left: 2 * rest, turn_right: 0 };
  let place = rest;
  const context = canvas.getContext("2d");
  const draw = async () => context.drawImage((await pictures)[place], 0, 0, 320, 240);
  window.streams = [];
  navigator.mediaDevices.getUserMedia = async () => {
    await draw();
    setInterval(draw, 100);
    return window.streams[window.streams.push(canvas.captureStream()) - 1];
  };
  const send = window.fetch;
  window.fetch = async (url, options) => {
    const video = document.querySelector(".challenge video");
    if (!String(url).includes("/frames") || !video) return send(url, options);
    const response = await send(url, options);
    const prompt = video.closest(".challenge").dataset.prompt;
    place += Math.sign((goals[prompt] ?? rest) - place);
    await draw();
    await new Promise((shown) => (video.requestVideoFrameCallback(shown), setTimeout(shown, 2000)));
    return response;
  };
}
"""
REFUSED = """navigator.mediaDevices.getUserMedia = async () => {
  throw new DOMException("Permission denied", "NotAllowedError");
};
"""


def camera_script(photo=ONE, frame=head_frame):
    """JavaScript to run before the camera opens. `frame(degrees, photo)` gives each JPEG."""
    jpegs = [frame(degrees, photo) for degrees in range(-FULL_TURN, FULL_TURN + 1, STEP)]
    return SCRIPT.replace("JPEGS", json.dumps([b64encode(each).decode() for each in jpegs]))
