"""The faces that the network learns from, and those kept back as its cohort."""

import zlib
from collections.abc import Sequence

import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.methods.cohort import Cohort
from gaussianface.packing import halved
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import CROP, Extractor

KEPT_BACK_ONE_IN, POOR_ONE_IN = 8, 5


def split_unlabelled(unlabelled: Dataset) -> tuple[Dataset, Dataset]:
    """The photos to learn from, and those kept back. A photo's name alone decides."""
    back = {name for name in unlabelled.people if zlib.crc32(name.encode()) % KEPT_BACK_ONE_IN == 0}
    learnt = unlabelled.of_people(set(unlabelled.people) - back, unlabelled.name)
    return learnt, unlabelled.of_people(back, unlabelled.name)


def gather_crops(datasets: Sequence[Dataset], extractor: Extractor) -> Pixels:
    return np.concatenate([extractor.extract(each, [CROP]).descriptors[CROP] for each in datasets])


def gather_cohort(unlabelled: Dataset, extractor: Extractor) -> Cohort:
    """Poor photos resemble each other whoever they show, so the cohort holds some too."""
    kept_back = split_unlabelled(unlabelled)[1]
    clean = extractor.extract(kept_back, ["embedding"])
    poor = extractor.poor_copies(kept_back.of_photos(set(clean.paths[::POOR_ONE_IN])))
    return Cohort(halved(np.vstack([faces.descriptors["embedding"] for faces in (clean, *poor)])))
