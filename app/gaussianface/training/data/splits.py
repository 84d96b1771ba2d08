"""Divide the target's people between the early stages and the last ones."""

import numpy as np

from gaussianface.arrays import Integers
from gaussianface.errors import DatasetError
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.faces import Faces

HELD_BACK_SHARE, RICH_QUANTILE = 1 / 3, 0.9
LEAST_PEOPLE, LEAST_HELD_BACK, MOST_PHOTOS = 8, 4, 40


def hold_back(faces: Faces, rng: np.random.Generator) -> tuple[Faces, Faces]:
    """The people to learn from, and those held back for the last stages and the thresholds.

    A model scores its own training people too well, so nothing is refitted on the held-back
    ones afterwards: the model that is measured is the model that ships. The most photographed
    people teach the most, and are never held back.
    """
    people = faces.person_numbers
    counts = np.bincount(people)
    repeated = np.flatnonzero(counts > 1)
    if len(repeated) < LEAST_PEOPLE:
        raise DatasetError(
            f"{faces.name} has {len(repeated)} people with two or more usable photos. "
            f"Training needs at least {LEAST_PEOPLE}, and works well from about 30."
        )
    ordinary = counts <= np.quantile(counts, RICH_QUANTILE)
    repeated, single = rng.permutation(repeated), rng.permutation(np.flatnonzero(counts == 1))
    repeated = repeated[np.argsort(~ordinary[repeated], kind="stable")]
    wanted = max(LEAST_HELD_BACK, round(HELD_BACK_SHARE * ordinary[repeated].sum()))
    back = np.isin(people, [*repeated[:wanted], *single[: round(HELD_BACK_SHARE * len(single))]])
    return capped(faces.take(~back), rng), capped(faces.take(back), rng)


def capped(faces: Faces, rng: np.random.Generator, most: int = MOST_PHOTOS) -> Faces:
    """At most `most` photos of each person, drawn at random."""
    return faces.take(_ranks(faces.person_numbers, rng) < most)


def thinned(dataset: Dataset, most: int, rng: np.random.Generator) -> Dataset:
    """At most `most` photos: two of each person first, then single ones, then further ones."""
    _, people, counts = np.unique(dataset.people, return_inverse=True, return_counts=True)
    turn = np.where(counts[people] == 1, 1.5, np.maximum(_ranks(people, rng), 1))
    kept = np.lexsort([rng.random(len(counts))[people], turn])[:most]
    return dataset.of_photos({dataset.paths[row] for row in kept})


def _ranks(people: Integers, rng: np.random.Generator) -> Integers:
    """Each photo's place among its person's, in a random order."""
    order, ranks = np.lexsort([rng.random(len(people)), people]), np.empty(len(people), int)
    ranks[order] = np.arange(len(people)) - np.searchsorted(people[order], people[order])
    return ranks
