"""Make one template from several frames of a face, and check that they show one person.

Frames are weighed by their quality alone, before any comparison. Taking the frame that scores
best would give a stranger a chance for each.
"""

from itertools import product

import numpy as np

from gaussianface.arrays import Flags
from gaussianface.features.descriptors import Descriptors
from gaussianface.methods.base import Method, Pooling, compare_pairs
from gaussianface.methods.fused import poorness

# Latent means below which two groups of frames are two people. Zero is even odds. The other is so
# far below it that one person's poor frames seldom reach it, though strangers in like masks do.
DIFFERENT_AS_SEEN, DIFFERENT_ALLOWING_FOR_DAMAGE = 0.0, -7.0


def clearest(descriptors: Descriptors, groups: Flags) -> list[int]:
    """The frame of the best quality in each group. `groups` has shape (groups, frames)."""
    faults = np.where(groups, poorness(descriptors["quality"]).sum(1), np.inf)
    return list(map(int, faults.argmin(1)))


def pooled(method: Method, descriptors: Descriptors, groups: Flags) -> Descriptors:
    """One face for each group of frames. A method that cannot pool takes the clearest."""
    if isinstance(method, Pooling):
        return method.pool(descriptors, groups)
    rows = clearest(descriptors, groups)
    return {name: values[rows] for name, values in descriptors.items()}


def show_one_person(method: Method, descriptors: Descriptors) -> bool:
    """False if two or more frames can be split into two groups that look like different people.

    Comparing groups, and not single frames, keeps one poor frame from passing for a stranger. The
    allowance for damage lowers every poor pair's score, so the groups are judged without it too.
    """
    splits = np.array([*product([False, True], repeat=len(descriptors["quality"]))])[1:-1]
    faces, rows = pooled(method, descriptors, splits), np.arange(len(splits) // 2)
    # Each row's complement stands as far from the end as the row does from the start.
    pairs = np.column_stack([rows, len(splits) - 1 - rows])

    def least_mean(faces: Descriptors) -> float:
        return float(compare_pairs(method, method.templates(faces), pairs).mean.min())

    undamaged = {**faces, "information": np.ones((len(splits), 1), np.float32)}
    return (
        least_mean(undamaged) >= DIFFERENT_AS_SEEN
        and least_mean(faces) >= DIFFERENT_ALLOWING_FOR_DAMAGE
    )
