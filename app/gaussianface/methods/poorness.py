"""How far a face's measured quality falls short of a good photo's."""

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.features.descriptors import Descriptors


def poorness(quality: Floats) -> Floats:
    """Turn rows of `Quality`'s fields into measures that rise as a photo gets worse: (faces, 6).

    The columns are a constant 1, then how small, blurred, dark, flat and turned the face is. Each
    of those five is zero for a good photo.
    """
    size, sharpness, exposure, contrast, yaw, _ = quality.T
    # A face wider than the network's crop brings no more detail.
    shortfalls = [size / 110, sharpness / 0.5, exposure / 0.5, contrast / 0.2]
    return np.column_stack(
        [np.ones(len(quality)), *-np.log(np.clip(shortfalls, 0.02, 1)), np.abs(yaw) / 45]
    )


def clearest(descriptors: Descriptors, groups: Flags) -> list[int]:
    """The frame of the best quality in each group. `groups` has shape (groups, frames)."""
    faults = np.where(groups, poorness(descriptors["quality"]).sum(1), np.inf)
    return list(map(int, faults.argmin(1)))
