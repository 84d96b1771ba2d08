"""How usable a face is: its size, sharpness, exposure and pose."""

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
    beyond = face.side / 2 - min(*face.centre, *(photo.pixels.shape[1::-1] - face.centre))
    return replace(
        quality,
        sharpness=quality.sharpness * _share_above_grain(fine_detail),
        light=face.light,
        occlusion=face.occlusion,
        outside=float(np.clip(beyond / face.side, 0, 1)),
    )


def measure_basic_quality(face: DetectedFace, crop: Pixels, photo: Photo) -> tuple[Quality, Floats]:
    """The first six measures of `crop`, the face in `PAPER_FRAME`, and a map of its fine detail."""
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
    quality = Quality(
        size=face.side * photo.reduction,
        sharpness=fine_detail / (coarse_detail + 1e-6),
        exposure=exposure,
        contrast=contrast,
        yaw=float(np.degrees(np.arctan(nose_offset / NOSE_DEPTH))),
        roll=-geometry.degrees_of(matrix),
    )
    return quality, fine - middle


def _share_above_grain(detail: Floats) -> float:
    """The share of `detail` that is not grain: √(1 - grain's energy / mean energy).

    Grain covers the whole face, and real detail does not. So the smoothest blocks show the grain.
    """
    blocks = cv2.resize(detail[:80] ** 2, (7, 8), interpolation=cv2.INTER_AREA)
    grain = GRAIN_OVER_QUARTILE * np.sort(blocks, axis=None)[blocks.size // 4]
    return float(np.sqrt(max(0, 1 - grain / (blocks.mean() + 1e-12))))
