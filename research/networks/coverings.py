"""Draw a mask, dark glasses, a hat or a hand on a face in a photo."""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.training.data.drawing import clipped, mix

# Each outline is a polygon, in pixels of the descriptor's 112 x 112 crop.
MASK = np.array(
    [(56, 60), (78, 67), (96, 68), (93, 98), (74, 120), (38, 120), (19, 98), (16, 68), (34, 67)]
)
GLASSES = np.array([(20, 43), (92, 43), (88, 63), (64, 63), (56, 52), (48, 63), (24, 63)])
HAT = np.array([(8, 42), (14, -5), (56, -22), (98, -5), (104, 42), (56, 38)])
HAND = np.array([(30, 62), (50, 58), (72, 74), (76, 100), (56, 135), (10, 135), (12, 85)])
OUTLINES = (MASK, MASK, MASK, GLASSES, HAT, HAND)


def covered(
    pixels: Pixels, landmarks: Floats, rng: np.random.Generator, texture: Pixels | None = None
) -> tuple[Pixels, bool]:
    """Draw one random covering on a copy of the photo.

    Returns the copy, and whether the covering hides an eye or the mouth. A hat hides neither.
    """
    outline = OUTLINES[rng.integers(len(OUTLINES))]
    points = outline + rng.normal(0, 2, outline.shape) + rng.normal(0, 2, 2)
    if outline is HAND and rng.random() < 0.5:
        points[:, 0] = NETWORK_FRAME.size[0] - points[:, 0]
    points = geometry.transform(geometry.invert(NETWORK_FRAME.matrix(landmarks)), points)
    shape = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(shape, [np.rint(points).astype(np.int32)], (255,), cv2.LINE_AA)
    colour = clipped(rng.uniform(0, 60 if outline is GLASSES else 255) + rng.normal(0, 25, 3))
    cloth = cast(Pixels, cv2.resize(colour[None, None], shape.shape[::-1]))
    if texture is not None and outline is not GLASSES:
        pattern = rng.random() ** 2
        patterned = cv2.resize(texture, shape.shape[::-1])
        cloth = cast(Pixels, cv2.addWeighted(cloth, 1 - pattern, patterned, pattern, 0))
    hiding = rng.uniform(0.85, 1)  # Real cloth takes some of the face's shading.
    return mix(pixels, cloth, shape * np.float32(hiding / 255)), outline is not HAT
