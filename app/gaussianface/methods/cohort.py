"""The strangers against whom a method normalises its scores."""

from dataclasses import dataclass

from gaussianface.arrays import Floats


@dataclass(frozen=True)
class Cohort:
    """Embeddings of unnamed strangers, in good photos and poor ones."""

    embeddings: Floats
    """Shape (faces, dimensions)."""
