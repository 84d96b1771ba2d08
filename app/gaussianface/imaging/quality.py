"""How usable a face is: its size, sharpness, exposure and pose."""

import math
from dataclasses import replace

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.results import Quality

INNER_FACE = np.s_[40:125, 25:95]
GRAIN_OVER_QUARTILE = 1.4  # In pure grain: the blocks' mean energy / their lower quartile.
NOSE_DEPTH = 0.55  # How far the nose's tip stands out, in distances between the eyes.


def measure_quality(face: DetectedFace, crop: Pixels, photo: Photo) -> Quality:
    """The basic measures and those of the landmark network. Grain does not count as sharpness."""
    quality, fine_detail = measure_basic_quality(face, crop, photo)
    (x, y), (height, width) = face.centre.tolist(), photo.pixels.shape[:2]
    beyond = face.side / 2 - min(x, y, width - x, height - y)
    return replace(
        quality,
        sharpness=quality.sharpness * _share_above_grain(fine_detail),
        light=face.light,
        occlusion=face.occlusion,
        outside=min(max(beyond / face.side, 0.0), 1.0),
    )


def measure_basic_quality(face: DetectedFace, crop: Pixels, photo: Photo) -> tuple[Quality, Floats]:
    """The first six measures of `crop`, the face in `PAPER_FRAME`, and a map of its fine detail."""
    grey = geometry.to_grey(crop).astype(np.float32) / 255
    # Differences of blurs ignore the finest scale, where sensor noise would pass for detail.
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), s)[INNER_FACE] for s in (1, 2, 6))
    detail = fine - middle
    (exposure, contrast), (_, fine_detail), (_, coarse_detail) = (
        map(np.ndarray.item, cv2.meanStdDev(each))
        for each in (grey[INNER_FACE], detail, middle - coarse)
    )
    matrix = PAPER_FRAME.matrix(face.landmarks)
    left_eye, right_eye, nose, *mouth = geometry.transform(matrix, face.landmarks)[:, 0].tolist()
    nose_offset = (nose - sum([left_eye, right_eye, *mouth]) / 4) / max(right_eye - left_eye, 1)
    quality = Quality(
        size=face.side * photo.reduction,
        sharpness=fine_detail / (coarse_detail + 1e-6),
        exposure=exposure,
        contrast=contrast,
        yaw=math.degrees(math.atan(nose_offset / NOSE_DEPTH)),
        roll=-geometry.degrees_of(matrix),
    )
    return quality, detail


def _share_above_grain(detail: Floats) -> float:
    """The share of `detail` that is not grain: √(1 - grain's energy / mean energy).

    Grain covers the whole face, and real detail does not. So the smoothest blocks show the grain.
    """
    energy = cv2.resize(detail[:80] ** 2, (7, 8), interpolation=cv2.INTER_AREA)
    blocks = sorted(energy.ravel().tolist())
    grain = GRAIN_OVER_QUARTILE * blocks[len(blocks) // 4]
    return math.sqrt(max(0, 1 - grain / (sum(blocks) / len(blocks) + 1e-12)))
