"""How usable a face is: its size, sharpness, exposure and pose."""

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.results import Quality

INNER_FACE = np.s_[40:125, 25:95]
NOSE_DEPTH = 0.55  # How far the nose's tip stands out, in distances between the eyes.


def measure_quality(face: DetectedFace, crop: Pixels, reduction: float) -> Quality:
    """Measure `crop`, the face in `PAPER_FRAME`. `reduction` is that of the decoded photo."""
    grey = geometry.to_grey(crop).astype(np.float32) / 255
    # Differences of blurs ignore the finest scale, where sensor noise would pass for detail.
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), s)[INNER_FACE] for s in (1, 2, 6))
    (exposure, contrast), (_, fine_detail), (_, coarse_detail) = (
        map(np.ndarray.item, cv2.meanStdDev(each))
        for each in (grey[INNER_FACE], fine - middle, middle - coarse)
    )
    matrix = PAPER_FRAME.matrix(face.landmarks)
    left_eye, right_eye, nose, *mouth = geometry.transform(matrix, face.landmarks)[:, 0]
    nose_offset = (nose - np.mean([left_eye, right_eye, *mouth])) / max(right_eye - left_eye, 1)
    return Quality(
        size=face.side * reduction,
        sharpness=fine_detail / (coarse_detail + 1e-6),
        exposure=exposure,
        contrast=contrast,
        yaw=float(np.degrees(np.arctan(nose_offset / NOSE_DEPTH))),
        roll=-geometry.degrees_of(matrix),
    )
