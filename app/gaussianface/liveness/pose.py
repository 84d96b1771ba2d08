"""Run the project's pose network, which reads how far a head is turned and bowed."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.geometry import to_grey
from gaussianface.models.onnx_session import open_session

SIDE = 64
POSE_FRAME = CropFrame((SIDE, SIDE), np.array([(20, 21), (44, 21), (32, 35), (22, 48), (42, 48)]))
INNER_FACE, STANDARD_CONTRAST = np.s_[14:54, 14:50], 40.0


class Pose(NamedTuple):
    turn: float
    """How far the nose lies to the side of the eyes and the mouth, in eye distances.

    It is positive towards the right of the picture, which is the person's own left. A turn of
    30 degrees gives about 0.25.
    """
    pitch: float
    """In degrees. It is negative for a bowed head, or for a camera that looks down on the face."""


def standardised(grey: Pixels) -> Pixels:
    """The crop at a standard brightness and contrast, so that it looks the same in any light."""
    mean, deviation = cv2.meanStdDev(grey[INNER_FACE])
    gain = STANDARD_CONTRAST / max(deviation.item(), 0.5)
    return cast(Pixels, cv2.addWeighted(grey, gain, grey, 0, 128 - gain * mean.item()))


class PoseNetwork:
    """Gives the pose that a head had when it was photographed. Threads may share one.

    The network learnt to give the same answer for a print of the photo, however the paper is
    tilted, curved or folded. The landmarks only place the crop, so any detector's will do.
    """

    def __init__(self, onnx: bytes) -> None:
        self._session = open_session(onnx)

    def estimate(self, pixels: Pixels, landmarks: Floats) -> Pose:
        """The pose of the face that has these landmarks, of shape (5, 2), in an RGB picture."""
        crop = standardised(to_grey(POSE_FRAME.cut(pixels, landmarks)))
        both = np.array([crop, crop[:, ::-1]], np.float32)[:, None]
        plain, mirrored = self._session.run(None, {"pixels": both})[0].tolist()
        return Pose((plain[0] - mirrored[0]) / 2, (plain[1] + mirrored[1]) / 2)
