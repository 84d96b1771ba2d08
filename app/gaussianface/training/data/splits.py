"""Split and thin out data sets by person."""

import numpy as np

from gaussianface.arrays import Integers
from gaussianface.errors import DatasetError
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.faces import Faces

HELD_BACK_SHARE = 1 / 3
MANY_PHOTOS_QUANTILE = 0.9  # People with more photos than this quantile are not held back.
LEAST_PEOPLE = 8  # The fewest people with two or more photos: in all, and held back.
LEAST_HELD_BACK = 4
MOST_PHOTOS = 40  # Of one person.


def hold_back(faces: Faces, rng: np.random.Generator) -> tuple[Faces, Faces]:
    """Split the faces by person: about two thirds to learn from, and a third held back.

    A model scores its own training people too well, so the last stages and the thresholds are
    fitted on the held-back people. Nothing is refitted afterwards, so the model that is measured is
    the one that is saved. The people with the most photos are kept for learning.
    """
    people = faces.person_numbers
    counts = np.bincount(people)
    repeated = np.flatnonzero(counts > 1)
    if len(repeated) < LEAST_PEOPLE:
        raise DatasetError(
            f"{faces.name} has {len(repeated)} people with two or more usable photos. "
            f"Training needs at least {LEAST_PEOPLE}, and hundreds to serve the default rate."
        )
    ordinary = counts <= np.quantile(counts, MANY_PHOTOS_QUANTILE)
    repeated, single = rng.permutation(repeated), rng.permutation(np.flatnonzero(counts == 1))
    repeated = repeated[np.argsort(~ordinary[repeated], kind="stable")]
    wanted = max(LEAST_HELD_BACK, round(HELD_BACK_SHARE * ordinary[repeated].sum()))
    back = np.isin(people, [*repeated[:wanted], *single[: round(HELD_BACK_SHARE * len(single))]])
    return capped(faces.take(~back), rng), capped(faces.take(back), rng)


def capped(faces: Faces, rng: np.random.Generator, most: int = MOST_PHOTOS) -> Faces:
    """At most `most` photos of each person, drawn at random."""
    return faces.take(_ranks(faces.person_numbers, rng) < most)


def at_most_each(dataset: Dataset, most: int, rng: np.random.Generator) -> Dataset:
    """As `capped`, before any photo is read."""
    ranks = _ranks(np.unique(dataset.people, return_inverse=True)[1], rng)
    return dataset.of_photos({dataset.paths[row] for row in np.flatnonzero(ranks < most)})


def thinned(dataset: Dataset, most: int, rng: np.random.Generator) -> Dataset:
    """Keep at most `most` photos of the set.

    Photos are kept in this order: two of each person who has two or more, then those of people with
    only one, then the rest.
    """
    _, people, counts = np.unique(dataset.people, return_inverse=True, return_counts=True)
    priority = np.where(counts[people] == 1, 1.5, np.maximum(_ranks(people, rng), 1))
    kept = np.lexsort([rng.random(len(counts))[people], priority])[:most]
    return dataset.of_photos({dataset.paths[row] for row in kept})


def _ranks(people: Integers, rng: np.random.Generator) -> Integers:
    """Number each person's photos from zero, in a random order."""
    order, ranks = np.lexsort([rng.random(len(people)), people]), np.empty(len(people), int)
    ranks[order] = np.arange(len(people)) - np.searchsorted(people[order], people[order])
    return ranks
