"""Fresh training views of aligned faces, for distillation.

Tens of thousands of people are too few to learn from as they are. The teacher labels any
picture, so views also blend and splice two faces into a new one.
"""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging.geometry import to_grey
from gaussianface.training.data.damage import SIDE
from gaussianface.training.data.degradations import degrade_at_random
from gaussianface.training.networks.descriptor.views import jittered

BLENDED_SHARE, SPLICED_SHARE, GREY_SHARE, DEGRADED_SHARE = 0.25, 0.3, 0.06, 0.1


def draw_views(crops: Pixels, count: int, rng: np.random.Generator) -> Pixels:
    pairs = rng.integers(len(crops), size=(count, 2))
    return np.stack([jittered(_mixed(crops[a], crops[b], rng), rng) for a, b in pairs])


def _mixed(first: Pixels, second: Pixels, rng: np.random.Generator) -> Pixels:
    kind = rng.random()
    if kind < BLENDED_SHARE:
        share = rng.uniform(0.15, 0.5)
        return cast(Pixels, cv2.addWeighted(first, 1 - share, second, share, 0))
    if kind < BLENDED_SHARE + SPLICED_SHARE:
        # One person above a soft seam and another below, in the first one's skin tone.
        tones = [np.array(cv2.mean(face[45:95, 35:77])[:3]) + 8 for face in (first, second)]
        second = cast(Pixels, cv2.transform(second, np.diag(tones[0] / tones[1])))
        ramp = np.clip((np.arange(SIDE) - rng.uniform(40, 88)) / 14 + 0.5, 0, 1)
        mask = np.repeat(ramp[:, None].astype(np.float32), SIDE, axis=1)
        return cast(Pixels, cv2.blendLinear(first, second, 1 - mask, mask))
    return first


def spoil_sometimes(view: Pixels, rng: np.random.Generator) -> Pixels:
    """The student's copy of a view. It learns to see what the teacher saw in the clean one."""
    if rng.random() < GREY_SHARE:
        view = np.repeat(to_grey(view)[..., None], 3, axis=2)
    return degrade_at_random(view, rng, most=0.7) if rng.random() < DEGRADED_SHARE else view
