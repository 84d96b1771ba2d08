"""Choose pairs of photos. `people` gives each row's person as a number; pairs are (n, 2) rows."""

from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Flags, Integers

MOST_PHOTOS_COUNTED = 10  # A person with more photos gets no more weight than one with this many.


class LabelledPairs(NamedTuple):
    rows: Integers
    """Shape (n, 2)."""
    same: Flags


def genuine_pairs(people: Integers) -> Integers:
    """Every pair of two photos of one person."""
    by_person = np.split(np.argsort(people, kind="stable"), np.cumsum(np.bincount(people))[:-1])
    return np.vstack([rows[np.column_stack(np.triu_indices(len(rows), 1))] for rows in by_person])


def impostor_pairs(people: Integers, most: int, rng: np.random.Generator) -> Integers:
    """Every pair of two people's photos, or a sample of about `most` if there are more."""
    count = len(people)
    total = count * (count - 1) // 2
    chosen = np.arange(total) if total <= most else rng.choice(total, most, replace=False)
    second = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(int)
    pairs = np.column_stack([chosen - second * (second - 1) // 2, second])
    strangers: Integers = pairs[people[pairs[:, 0]] != people[pairs[:, 1]]]
    return strangers


def balanced_pairs(people: Integers, most: int, rng: np.random.Generator) -> LabelledPairs:
    """Up to `most` pairs, half of them genuine. Much-photographed people do not dominate."""
    genuine, photos = genuine_pairs(people), np.bincount(people)[people]
    if len(genuine) > most // 2:
        own_photos = photos[genuine[:, 0]]
        chances = np.minimum(own_photos, MOST_PHOTOS_COUNTED) / (own_photos * (own_photos - 1))
        genuine = rng.choice(genuine, most // 2, replace=False, p=chances / chances.sum())
    # Impostor pairs are drawn from the genuine pairs' photos, so that no single photo reveals the
    # label.
    drawn = rng.choice(genuine.ravel(), (20 * len(genuine), 2))
    strangers = drawn[people[drawn[:, 0]] != people[drawn[:, 1]]][: len(genuine)]
    rows = np.vstack([genuine, strangers])
    return LabelledPairs(rows, np.arange(len(rows)) < len(genuine))
