"""The target's and the sources' photos as one weighted sample, for PCA and Joint Bayesian."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.errors import DatasetError
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import MOST_PHOTOS_COUNTED

SOURCES_WORTHS = (600.0, 3000.0, math.inf)
"""The choices for the sources' worth, which limits their weight beside the target's.

If the sources hold n photos and n > worth, each target photo gets the weight n / worth. So all
sources together count as `worth` target photos.
"""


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
    def of(
        cls, domains: Sequence[Faces], descriptor: str | None, worth: float = SOURCES_WORTHS[0]
    ) -> Self:
        """Pool the named descriptor of the target, which comes first, and the sources.

        If `descriptor` is None, each row holds its own row number. `worth` is one of
        `SOURCES_WORTHS`.
        """
        counts = [np.bincount(faces.person_numbers) for faces in domains]
        weights = [np.minimum(1, MOST_PHOTOS_COUNTED / each) for each in counts]
        sources = sum(w @ c for w, c in zip(weights[1:], counts[1:], strict=True))
        weights[0] *= max(1, sources / worth)
        starts = np.cumsum([0, *map(len, counts)])
        return cls(
            np.concatenate([faces.descriptors[descriptor] for faces in domains])
            if descriptor
            else np.arange(sum(map(len, domains)), dtype=float),
            np.concatenate([each.person_numbers + starts[i] for i, each in enumerate(domains)]),
            np.concatenate(weights),
        )

    def take(self, kept: Flags) -> Self:
        """The rows where `kept` is true, with their people numbered afresh."""
        present, people = np.unique(self.people[kept], return_inverse=True)
        return type(self)(self.rows[kept], people, self.weights[present])

    def within_people(self) -> Floats:
        """Each photo's flattened, weighted offset from its person's mean.

        People with only one photo are left out.
        """
        some = self.take(np.bincount(self.people)[self.people] > 1)
        rows, counts = some.rows.reshape(len(some.rows), -1), np.bincount(some.people)[some.people]
        means = scipy.sparse.csr_array((1 / counts, (some.people, np.arange(len(rows))))) @ rows
        scales = np.sqrt(some.weights[some.people] * counts / (counts - 1)).astype(np.float32)
        offsets: Floats = (rows - means.astype(np.float32)[some.people]) * scales[:, None]
        return offsets

    def at_depth(self, depth: int) -> tuple[Integers, Integers, Floats]:
        """Keep the people with at least `depth` photos, which is the 2D-JB paper's nDepth.

        Returns their row numbers, each such row's person numbered afresh, and their weights.
        """
        deep = np.bincount(self.people) >= depth
        if deep.sum() < 2:
            raise DatasetError(f"Fewer than two training people have {depth} photos. Lower depth.")
        rows = np.flatnonzero(deep[self.people])
        return rows, (np.cumsum(deep) - 1)[self.people[rows]], self.weights[deep]
