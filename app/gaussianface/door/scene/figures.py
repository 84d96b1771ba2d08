"""Where a person is expected to hide the room."""

from collections.abc import Iterable

import numpy as np

from gaussianface.door.camera.frames import Area, Frame
from gaussianface.door.heads import Head
from gaussianface.door.scene.views import Comparison, Mask

# Their left, top, right and bottom, from the eyes. A unit is the distance from there to the mouth.
HEAD, BODY, CHEST = (-2, -2.5, 2, 2), (-3.5, 2, 3.5, 1000), (-2, 3.3, 2, 5)


def beside(heads: Iterable[Head], frame: Frame, comparison: Comparison) -> Mask:
    """0 behind these heads and the bodies below them, and 1 elsewhere."""
    mask = np.ones_like(comparison.alike)
    for head in heads:
        for part in HEAD, BODY:
            mask[area_of(part, head, len(mask) / len(frame.pixels)).slices] = 0
    return mask


def area_of(part: tuple[float, float, float, float], head: Head, scale: float) -> Area:
    return Area(*np.rint(scale * (np.tile(head.eyes, 2) + head.unit * np.array(part))).astype(int))
