"""The target's and the sources' photos as one weighted sample, for PCA and Joint Bayesian."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.errors import DatasetError
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import MOST_PHOTOS_COUNTED

# All sources together count as this many target photos at most. So they fill in for a small
# target, and hardly disturb a large one.
SOURCES_WORTH_IN_PHOTOS = 600


@dataclass(frozen=True)
class WeightedSample:
    """One descriptor of every photo in several data sets, with a weight for each person."""

    rows: Floats
    """The descriptors, of shape (photos, ...)."""
    people: Integers
    """Each row's person, numbered from zero across all the sets."""
    weights: Floats
    """The weight of each of a person's photos, of shape (people,)."""

    @classmethod
    def of(cls, domains: Sequence[Faces], descriptor: str) -> Self:
        """Pool the named descriptor of the target, which comes first, and the sources."""
        counts = [np.bincount(faces.person_numbers) for faces in domains]
        weights = [np.minimum(1, MOST_PHOTOS_COUNTED / each) for each in counts]
        sources = sum(w @ c for w, c in zip(weights[1:], counts[1:], strict=True))
        weights[0] *= max(1, sources / SOURCES_WORTH_IN_PHOTOS)
        starts = np.cumsum([0, *map(len, counts)])
        return cls(
            np.concatenate([faces.descriptors[descriptor] for faces in domains]),
            np.concatenate([each.person_numbers + starts[i] for i, each in enumerate(domains)]),
            np.concatenate(weights),
        )

    def at_depth(self, depth: int) -> tuple[Integers, Integers, Floats]:
        """Keep the people with at least `depth` photos, which is the 2D-JB paper's nDepth.

        Returns their row numbers, each such row's person numbered afresh, and their weights.
        """
        deep = np.bincount(self.people) >= depth
        if deep.sum() < 2:
            raise DatasetError(f"Fewer than two training people have {depth} photos. Lower depth.")
        rows = np.flatnonzero(deep[self.people])
        return rows, (np.cumsum(deep) - 1)[self.people[rows]], self.weights[deep]
