"""The unlabelled faces against which embeddings are centred, and scores are normalised."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussianface.arrays import Floats, unit_length

LOOK_ALIKES = 10


@dataclass(frozen=True)
class Cohort:
    """Embeddings of unnamed strangers, in good photos and in damaged ones."""

    embeddings: Floats
    """Shape (faces, dimensions)."""
    centre: Floats
    """The mean of those in good photos."""
    warps: Floats
    """Orthonormal columns: the few directions in which a lens or a slanted view moves any face."""
    shifts: Floats
    """One column for each simulated camera or damage: the direction in which it moves all faces."""

    def extents(self, embeddings: Floats) -> Floats:
        """w: how far each face lies along each shift, in standard deviations of good photos."""
        extents: Floats = (embeddings - self.centre) @ self.shifts
        return extents

    def without_warps(self, rows: Floats) -> Floats:
        kept: Floats = rows - rows @ self.warps @ self.warps.T
        return kept

    def vectors(self, embeddings: Floats) -> Floats:
        """The embeddings centred, without the warps' directions, and scaled to length 1."""
        return unit_length(self.without_warps(embeddings - self.centre))

    @cached_property
    def columns(self) -> Floats:
        """The cohort's own `vectors`. Stored by column, they multiply one face's twice as fast."""
        return np.ascontiguousarray(self.vectors(self.embeddings).T)


class Similarity(ABC):
    """A similarity of embeddings that is one product, so that a whole cohort is quickly scored."""

    @abstractmethod
    def factors(self, embeddings: Floats) -> tuple[Floats, Floats]:
        """Two rows for each face. The similarity is one face's first times the other's second."""


def likeness(rows: Floats, columns: Floats) -> Floats:
    """c: the mean of each row's `LOOK_ALIKES` highest products with a cohort's columns."""
    count = min(LOOK_ALIKES, columns.shape[1])
    highest: Floats = np.partition(rows @ columns, -count)[:, -count:].mean(1)
    return highest
