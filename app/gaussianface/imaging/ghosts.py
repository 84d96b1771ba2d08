"""Drop an identity document's ghost portrait, the small faint copy of its main photo."""

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.landmarks import VIEW

# This crop is coarse enough to blur a card's security print, and wide enough to show the hair.
HEAD = CropFrame((40, 48), VIEW.landmarks / 3 + [-4, 2])
MOST_WIDTH, MOST_CONTRAST, LEAST_CORRELATION = 0.8, 0.8, 0.9
SHIFT = 2  # Pixels of `HEAD` that the copy may move, since a faint face's landmarks are rough.
ALIGNING_ENDS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)


def without_ghosts(pixels: Pixels, faces: list[DetectedFace]) -> list[DetectedFace]:
    """`faces`, which come largest first, without any smaller, fainter copy of the largest."""
    if not faces or faces[-1].side > MOST_WIDTH * faces[0].side:
        return faces
    original, widest = _detail(pixels, faces[0]), MOST_WIDTH * faces[0].side
    return [
        face
        for face in faces
        if face.side > widest or not _is_faint_copy(_detail(pixels, face), original)
    ]


def _is_faint_copy(copy: Floats, original: Floats) -> bool:
    if copy.std() > MOST_CONTRAST * original.std():
        return False
    return _aligned_correlation(copy, original) >= LEAST_CORRELATION


def _aligned_correlation(copy: Floats, original: Floats) -> float:
    """The correlation of the two crops after an affine alignment.

    It is affine because a card held at a slant skews its two portraits differently.
    """
    inner, start = copy[SHIFT:-SHIFT, SHIFT:-SHIFT], np.array([[1, 0, SHIFT], [0, 1, SHIFT]], "f4")
    try:
        return cv2.findTransformECC(inner, original, start, cv2.MOTION_AFFINE, ALIGNING_ENDS)[0]
    except cv2.error:  # The fit diverges where the two have nothing in common.
        return 0.0


def _detail(pixels: Pixels, face: DetectedFace) -> Floats:
    """The head without its broad shading, which all faces share."""
    grey = geometry.to_grey(HEAD.cut(pixels, face.landmarks)).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5)
