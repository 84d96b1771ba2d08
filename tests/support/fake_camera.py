"""A camera for any browser, which does as the challenge's page says."""

from heads import FULL_TURN, STEP, head_frame
from photos import ONE
from research.benchmarks import challenge_camera
from research.benchmarks.challenge_scenes import Mover

CAMERA_MODULE = "GET /web/challenge/camera.js"
MOVER = Mover(reaction=0.1, speed=110, reach=FULL_TURN)
REFUSED = """navigator.mediaDevices.getUserMedia = async () => {
  throw new DOMException("Permission denied", "NotAllowedError");
};
"""


def camera_script(photo=ONE, frame=head_frame, mover=MOVER):
    """JavaScript to run before the camera opens. `frame(degrees, photo)` gives each JPEG."""
    jpegs = {degrees: frame(degrees, photo) for degrees in range(-FULL_TURN, FULL_TURN + 1, STEP)}
    return challenge_camera.camera_script(jpegs, mover, longest_step=0.05)
