"""Choose the aligned faces on which an outside network is checked, and its head is learnt."""

import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.errors import DatasetError
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import CROP, Extractor
from gaussianface.training.data.splits import LEAST_PEOPLE, hold_back, thinned
from gaussianface.training.data.unlabelled import split_unlabelled
from gaussianface.training.outside.check import PEOPLE
from gaussianface.training.outside.information import MOST_FACES


def pairs_to_check(target: Dataset, extractor: Extractor) -> Pixels:
    """Two faces each of some of the target's people, in shape (people, 2, 112, 112, 3)."""
    some = thinned(target, 2 * PEOPLE, np.random.default_rng(0))
    faces = extractor.extract(some, [CROP], quiet=True)
    rows = (np.flatnonzero(faces.people == person) for person in np.unique(faces.people))
    if len(pairs := [each[:2] for each in rows if len(each) > 1]) < LEAST_PEOPLE:
        raise DatasetError(
            f"{target.name} has {len(pairs)} people with two or more usable photos. "
            f"Training needs at least {LEAST_PEOPLE}, and hundreds to serve the default rate."
        )
    return faces.descriptors[CROP][np.array(pairs)]


def crops_to_learn_from(
    target: Dataset, unlabelled: Dataset | None, extractor: Extractor, seed: int
) -> Pixels:
    """Faces from both sets alike. None is in the cohort, or of a person who is held back."""
    found = extractor.extract(target, ["quality"], quiet=True)
    learnt, _ = hold_back(found, rng := np.random.default_rng(seed))
    datasets = [target.of_photos(set(learnt.paths))]
    if unlabelled:
        datasets.append(split_unlabelled(unlabelled)[0])
    samples = (thinned(each, MOST_FACES // len(datasets), rng) for each in datasets)
    return np.concatenate(
        [extractor.extract(x, [CROP], quiet=True).descriptors[CROP] for x in samples]
    )
