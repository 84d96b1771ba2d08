"""The interface of a method, its optional abilities, and comparison in batches."""

from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.cohort import Cohort

NUMBERS_AT_ONCE = 500_000  # Keeps a batch of templates in the processor's cache.


class Method(Protocol):
    """A way to tell whether two faces show one person."""

    needs: ClassVar[tuple[str, ...]]
    """The descriptors that `templates` reads."""
    most_pairs: ClassVar[int]
    """How many pairs it scores in about a minute. Evaluation samples from larger sets."""
    reads_quality: ClassVar[bool]
    """Whether its variance grows on poor photos.

    If so, it is also fitted on degraded copies, and its thresholds must hold on those with the
    recipe's margin.
    """

    def templates(self, descriptors: Descriptors) -> Floats:
        """Each face's template, of shape (faces, ...): all that `compare` needs of the face."""

    def compare(self, a: Floats, b: Floats) -> Latent:
        """The latent mean and variance of each pair (a[i], b[i]). Swapping them changes nothing."""

    def describe(self) -> dict[str, float | str]:
        """The method's sizes and settings, for the model card."""


@runtime_checkable
class Scanning(Protocol):
    """Offered by a method that can rank many templates faster than `compare` would."""

    def scan(self, probe: Floats, templates: Floats) -> Floats:
        """A number for each template, of shape (templates,), higher if more like the probe."""


@runtime_checkable
class Pooling(Protocol):
    """Offered by a method that can add up what several frames of one face show."""

    def pool(self, descriptors: Descriptors, groups: Flags) -> Descriptors:
        """One face's descriptors for each row of `groups`, which has shape (groups, frames)."""


@runtime_checkable
class HasCohort(Protocol):
    """Offered by a method that normalises its scores against a cohort of strangers."""

    @property
    def cohort(self) -> Cohort: ...


def batches(pairs: Integers, templates: Floats) -> list[Integers]:
    """Split pairs of row numbers, of shape (n, 2), so that their templates fit in memory."""
    return np.array_split(
        pairs, min(len(pairs), len(pairs) * templates[0].size // NUMBERS_AT_ONCE + 1)
    )


def compare_pairs(method: Method, templates: Floats, pairs: Integers) -> Latent:
    """Compare the templates at each pair of row numbers, of shape (n, 2), in batches."""
    parts = [method.compare(*templates[batch.T]) for batch in batches(pairs, templates)]
    return Latent(*np.concatenate(parts, axis=1))
