"""Make one template from several frames of a face, and check that they show one person.

Frames are weighed by their quality alone, before any comparison. Taking the frame that scores
best would give a stranger a chance for each.
"""

from itertools import product

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.features.descriptors import Descriptors
from gaussianface.methods.base import Method, Pooling
from gaussianface.methods.fused import poorness

DIFFERENT_BELOW = 0.0  # The score at which two people are likelier than one.


def clearest(descriptors: Descriptors, groups: Flags) -> list[int]:
    """The frame of the best quality in each group. `groups` has shape (groups, frames)."""
    faults = np.where(groups, poorness(descriptors["quality"]).sum(1), np.inf)
    return list(map(int, faults.argmin(1)))


def pooled_templates(method: Method, descriptors: Descriptors, groups: Flags) -> Floats:
    """One template for each group of frames. A method that cannot pool takes the clearest."""
    if isinstance(method, Pooling):
        return method.templates(method.pool(descriptors, groups))
    return method.templates(descriptors)[clearest(descriptors, groups)]


def show_one_person(method: Method, descriptors: Descriptors) -> bool:
    """False if two or more frames can be split into two groups that look like different people.

    Comparing groups, and not single frames, keeps one poor frame from passing for a stranger.
    """
    splits = np.array([*product([False, True], repeat=len(descriptors["quality"]))])
    # Each row's complement stands as far from the end as the row does from the start.
    templates = pooled_templates(method, descriptors, splits[1:-1])
    half = len(templates) // 2
    scores = method.compare(templates[:half], templates[half:][::-1]).score
    return bool(np.all(scores >= DIFFERENT_BELOW))
