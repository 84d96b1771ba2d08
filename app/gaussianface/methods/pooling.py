"""Make one template from several frames of a face, and check that they show one person.

Frames are weighed by their quality alone, before any comparison. Taking the frame that scores
best would give a stranger a chance for each.
"""

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.features.descriptors import Descriptors
from gaussianface.methods.base import Method, compare_pairs


def show_one_person(method: Method, descriptors: Descriptors) -> bool:
    """False if two or more frames can be split into two groups that look like different people.

    Comparing groups, and not single frames, keeps one poor frame from passing for a stranger. The
    allowance for damage lowers every poor pair's score, so the groups are judged without it too.

    Of all 2^n splits of n frames, fewer than 2n are tried. First each frame stands against the
    rest. Then the frames are sorted by their likeness to the one that fitted worst, which puts a
    second person's frames at one end, and that order is cut at each place.
    """
    method, count = method.between_frames, len(descriptors["quality"])
    singles = np.eye(count, dtype=bool)
    as_seen, allowing = _means_across(method, descriptors, singles)
    if count > 3:  # With three frames or two, one side of every split is a single frame.
        odd = np.column_stack([np.full(count, as_seen.argmin()), np.arange(count)])
        likeness = compare_pairs(method, method.templates(_undamaged(descriptors)), odd).mean
        splits = likeness.argsort().argsort() < np.arange(2, count - 1)[:, None]
        as_seen, allowing = np.hstack(
            [(as_seen, allowing), _means_across(method, descriptors, splits)]
        )
    least_as_seen, least_allowing = method.least_between_frames
    return bool(as_seen.min() >= least_as_seen and allowing.min() >= least_allowing)


def _means_across(method: Method, descriptors: Descriptors, splits: Flags) -> tuple[Floats, Floats]:
    """The latent mean between the two sides of each split: without the allowance, and with it."""
    sides = method.pool(descriptors, np.vstack([splits, ~splits]))
    pairs = np.arange(2 * len(splits)).reshape(2, -1).T
    as_seen, allowing = (
        compare_pairs(method, method.templates(each), pairs).mean
        for each in (_undamaged(sides), sides)
    )
    return as_seen, allowing


def _undamaged(faces: Descriptors) -> Descriptors:
    return {**faces, "information": np.ones((len(next(iter(faces.values()))), 1), np.float32)}
