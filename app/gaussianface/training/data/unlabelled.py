"""Split unlabelled faces into those that train the network and those that form the cohort."""

import zlib

import numpy as np

from gaussianface.methods.cohort import Cohort
from gaussianface.models.packing import round_to_8_bits
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import Extractor

KEPT_BACK_ONE_IN = 8  # One photo in this many is kept for the cohort.
POOR_ONE_IN = 5  # One cohort photo in this many is added again as poor copies.


def split_unlabelled(unlabelled: Dataset) -> tuple[Dataset, Dataset]:
    """Split into photos to train on and photos for the cohort, by a hash of each photo's name."""
    back = {name for name in unlabelled.people if zlib.crc32(name.encode()) % KEPT_BACK_ONE_IN == 0}
    learnt = unlabelled.of_people(set(unlabelled.people) - back, unlabelled.name)
    return learnt, unlabelled.of_people(back, unlabelled.name)


def gather_cohort(unlabelled: Dataset, extractor: Extractor) -> Cohort:
    """Embed the photos kept for the cohort, and damaged copies of some of them.

    Poor photos resemble each other whoever they show, so the cohort must hold such photos too.
    """
    kept_back = split_unlabelled(unlabelled)[1]
    clean = extractor.extract(kept_back, ["embedding"])
    poor = extractor.poor_copies(
        kept_back.of_photos(set(clean.paths[::POOR_ONE_IN])), ["embedding"]
    )
    return Cohort(
        round_to_8_bits(np.vstack([faces.descriptors["embedding"] for faces in (clean, *poor)]))
    )
