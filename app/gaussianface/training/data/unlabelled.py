"""Split unlabelled faces into those that train the network and those that form the cohort."""

import zlib

from gaussianface.training.data.datasets import Dataset

KEPT_BACK_ONE_IN = 8  # One photo in this many is kept for the cohort.


def split_unlabelled(unlabelled: Dataset) -> tuple[Dataset, Dataset]:
    """Split into photos to train on and photos for the cohort, by a hash of each photo's name."""
    back = {name for name in unlabelled.people if zlib.crc32(name.encode()) % KEPT_BACK_ONE_IN == 0}
    learnt = unlabelled.of_people(set(unlabelled.people) - back, unlabelled.name)
    return learnt, unlabelled.of_people(back, unlabelled.name)
