"""Run the project's landmark network, which checks a proposed face and places its landmarks."""

import math
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.detected_face import CONFIDENCE_SLOPE, DetectedFace
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.models.onnx_session import open_session, run_on

SIDE, FACE_SIDE = 80, 56
CLOSE_VIEW = CropFrame(
    (SIDE, SIDE), (VIEW.landmarks - VIEW_CENTRE) * FACE_SIDE / BOX_SIDE + SIDE / 2
)
INNER_FACE, STANDARD_CONTRAST = np.s_[22:60, 22:58], 32.0
HOPELESS_LOG_ODDS = -4.0
SETTLED_SHIFT = 0.05  # Of the face's width. A pass that moves the view no further is trusted.
MOST_PASSES = 4


def contrast_of(view: Pixels) -> tuple[float, float]:
    """The mean and the standard deviation of the inner face's grey levels."""
    mean, deviation = cv2.meanStdDev(geometry.to_grey(view[INNER_FACE]))
    return mean.item(), max(deviation.item(), 0.5)


def standardised(view: Pixels) -> Pixels:
    """The view at a standard brightness and contrast, so that it looks the same in any light."""
    return _with_standard_contrast(view, *contrast_of(view))


def _with_standard_contrast(view: Pixels, mean: float, deviation: float) -> Pixels:
    gain = STANDARD_CONTRAST / deviation
    return cast(Pixels, cv2.addWeighted(view, gain, view, 0, 128 - gain * mean))


class LandmarkNetwork:
    """The network reads `CLOSE_VIEW`, and gives 13 numbers.

    0 to 9: x and y of the five landmarks, in the view.
    10: the log odds that the view shows a face.
    11: the log odds that something covers the face.
    12: the log of the contrast that this face would have in ordinary light.

    light = measured contrast / that contrast, so that dark skin is not taken for dim light.
    """

    def __init__(self, onnx: bytes) -> None:
        self._session = open_session(onnx)

    def refine(self, pixels: Pixels, rough: DetectedFace) -> DetectedFace:
        """The face with exact landmarks, and a score that is negative if it is no face.

        Each pass levels and centres the face for the next, and every other one is mirrored. Once a
        pass moves the face by under `SETTLED_SHIFT`, one more runs, and those two are averaged.
        """
        passes: list[Floats] = []
        landmarks, settled = rough.landmarks, False
        while len(passes) < MOST_PASSES:
            passes.append(self._look(pixels, landmarks, mirrored=len(passes) % 2 == 1))
            if settled or passes[-1][10] < HOPELESS_LOG_ODDS:
                break
            before, landmarks = landmarks, passes[-1][:10].reshape(5, 2)
            settled = _shift_between(before, landmarks) < SETTLED_SHIFT
        outputs = (passes[-2] + passes[-1]) / 2 if len(passes) > 1 else passes[0]
        face, covered, log_light = outputs[10:].tolist()
        occlusion = (1 + math.tanh(covered / 2)) / 2
        return DetectedFace(
            outputs[:10].reshape(5, 2), face / CONFIDENCE_SLOPE, math.exp(log_light), occlusion
        )

    def _look(self, pixels: Pixels, landmarks: Floats, mirrored: bool) -> Floats:
        """One pass's 13 outputs, with landmarks in the photo's pixels and log(light) last."""
        to_view = CLOSE_VIEW.matrix(landmarks)
        view = geometry.warp(pixels, to_view, CLOSE_VIEW.size)
        mean, deviation = contrast_of(view)
        shown = _with_standard_contrast(view, mean, deviation)[:, :: -1 if mirrored else 1]
        outputs: Floats = run_on(self._session, shown)[0].ravel().astype(float)
        points = outputs[:10].reshape(5, 2)
        points = geometry.mirror_landmarks(points, SIDE) if mirrored else points
        outputs[:10] = geometry.transform(geometry.invert(to_view), points).ravel()
        outputs[12] = math.log(deviation) - outputs[12]
        return outputs


def _shift_between(before: Floats, after: Floats) -> float:
    """How far an average face's landmarks move, in face widths, if placed by one and the other."""
    average = geometry.transform(geometry.invert(VIEW.matrix(after)), VIEW.landmarks)
    placed = geometry.transform(VIEW.matrix(before), average)
    return sum(map(math.dist, placed.tolist(), VIEW.landmarks.tolist())) / len(placed) / BOX_SIDE
