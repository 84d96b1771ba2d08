"""The square around a face that a liveness network reads."""

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.geometry import degrees_of


def cut_surroundings(pixels: Pixels, face: DetectedFace, widths: float, side: int) -> Pixels:
    """Cut a square, `widths` face widths wide, around the face. Returns RGB of (side, side, 3).

    The square is rotated only by quarter turns. Any other angle needs interpolation, which would
    smooth away the texture of paper and screens. Parts beyond the photo are filled by reflection.
    """
    size, limit = max(1, round(widths * face.side)), np.array(pixels.shape[1::-1])
    corner = np.clip(np.rint(face.centre - size / 2), 1 - size, limit - 1).astype(int)
    (left, top), (right, bottom) = np.maximum(corner, 0), np.minimum(corner + size, limit)
    # The part inside the photo is scaled first, so that a huge face needs no huge copy.
    edges = (np.array([[left, top], [right, bottom]]) - corner) * side / size
    x0, y0 = np.minimum(np.rint(edges[0]), side - 1).astype(int).tolist()
    x1, y1 = np.maximum(np.rint(edges[1]), [x0 + 1, y0 + 1]).astype(int).tolist()
    inside = cv2.resize(
        pixels[top:bottom, left:right],
        (x1 - x0, y1 - y0),
        interpolation=cv2.INTER_AREA if size > side else cv2.INTER_CUBIC,
    )
    square = cv2.copyMakeBorder(inside, y0, side - y1, x0, side - x1, cv2.BORDER_REFLECT_101)
    return np.ascontiguousarray(np.rot90(square, -round(degrees_of(face.to_view) / 90)), np.uint8)
