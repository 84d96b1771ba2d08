"""Camera frames of a head that turns, and of a print that is turned, made from a sample photo.

The head is the photo laid on a relief with a nose, which is in effect a perfect mask. Positive
degrees move the nose to the right of the frame, which is the person's own left.
"""

from functools import cache

import cv2
import numpy as np
from PIL import Image

from gaussianface import Verifier
from gaussianface.imaging import geometry
from gaussianface.imaging.decode import decode
from photos import ONE, encoded
from research.networks.pose.paper import ACROSS, Paper
from research.networks.pose.relief import Relief

WIDTH, HEIGHT, EYE_DISTANCE = 320, 240, 48
FULL_TURN, STEP = 42, 14
ANSWERS = {"turn_left": FULL_TURN, "turn_right": -FULL_TURN}
SLOPES = {"flat": 0 * ACROSS, "curved": 0.55 * ACROSS, "folded": 0.6 * np.sign(ACROSS)}
MIDDLE = np.array([WIDTH, HEIGHT]) / 2
UPRIGHT = np.array([(-0.5, -0.5), (0.5, -0.5), (0, 0.1), (-0.42, 0.62), (0.42, 0.62)])


@cache
def _verifier():
    return Verifier.load(liveness_model=None)


@cache
def portrait(photo=ONE):
    """The photo in the middle of a frame, and its five landmarks there."""
    pixels = decode(photo)
    landmarks = np.array([*_verifier().detect(pixels)[0].landmarks.model_dump().values()])
    matrix = geometry.fit_similarity(landmarks, MIDDLE + EYE_DISTANCE * UPRIGHT)
    return geometry.warp(pixels, matrix, (WIDTH, HEIGHT)), geometry.transform(matrix, landmarks)


def _jpeg(pixels):
    return encoded(Image.fromarray(pixels), "JPEG", quality=90)


@cache
def head_frame(degrees, photo=ONE):
    """A JPEG of the head, turned by up to `FULL_TURN` degrees."""
    return _jpeg(Relief(nose_depth=0.55).rotated(*portrait(photo), degrees, sideways=True)[0])


@cache
def print_frame(degrees, photo=ONE, shape="folded"):
    """A JPEG of a print that is flat, curved, or folded down the nose, and is turned likewise."""
    pixels, landmarks = portrait(photo)
    paper = Paper.bent(SLOPES[shape], 0, np.radians([0, -degrees, 0]), distance := 15)
    points = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).reshape(-1, 2)
    shown = paper.shown((points - MIDDLE) / EYE_DISTANCE / distance) * EYE_DISTANCE + landmarks[2]
    sources = shown.reshape(HEIGHT, WIDTH, 2).astype(np.float32)
    return _jpeg(cv2.remap(pixels, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


class Follower:
    """Moves one step a frame towards what the prompt asks. `frame` may be `print_frame`."""

    def __init__(self, photo=ONE, frame=head_frame):
        self.degrees, self._photo, self._frame = 0, photo, frame

    def __call__(self, prompt):
        """The next JPEG, given the latest reply's prompt, or None before the first."""
        self.degrees += max(-STEP, min(ANSWERS.get(prompt, 0) - self.degrees, STEP))
        return self._frame(self.degrees, self._photo)


def sweep(photo=ONE, frame=head_frame):
    """The JPEGs of one look both ways, from rest to rest, as for `kind=turn`."""
    follower, steps = Follower(photo, frame), FULL_TURN // STEP
    prompts = [None] * 4 + ["turn_left"] * (steps + 1) + ["turn_right"] * (2 * steps + 1)
    return [follower(prompt) for prompt in prompts + [None] * steps]
