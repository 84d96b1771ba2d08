"""The interface of a method, its optional abilities, and comparison in batches."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.cohort import Cohort

FACES_AT_ONCE, STEP = 500, 0.05
NUMBERS_AT_ONCE = 500_000  # Keeps a batch of templates in the processor's cache.


class Method(Protocol):
    """A way to tell whether two faces show one person."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The descriptors that `templates` reads."""

    @property
    def most_pairs(self) -> int:
        """How many pairs it scores in about a minute. Evaluation samples from larger sets."""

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
class Explaining(Protocol):
    """Offered by a method that can tell where on two faces its evidence lies."""

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        """What each place adds to the latent mean of one pair, of shape (places,)."""


@runtime_checkable
class RawTemplates(Protocol):
    """Offered by a method whose templates are the network's own output.

    Its `compare(a, b)` equals `compare_projected(project(a), project(b))`. A caller with many pairs
    therefore projects each template only once.
    """

    def project(self, templates: Floats) -> Floats: ...

    def compare_projected(self, a: Floats, b: Floats) -> Latent: ...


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
    compare = method.compare
    if isinstance(method, RawTemplates):
        shares = np.array_split(templates, len(templates) // FACES_AT_ONCE + 1)
        templates, compare = (
            np.concatenate([*map(method.project, shares)]),
            method.compare_projected,
        )
    parts = [compare(*templates[batch.T]) for batch in batches(pairs, templates)]
    return Latent(*np.concatenate(parts, axis=1))


def shares_of_mean(compare: Callable[[Floats, Floats], Latent], a: Floats, b: Floats) -> Floats:
    """Split one comparison among the parts that add up to each template: (places, ...) in each.

    A part's share is half the slope of the mean as that part grows in both templates. Where the
    mean is quadratic in the templates, as Joint Bayesian's is, these add up to it exactly.
    """
    more, less = (compare(a.sum(0) + step * a, b.sum(0) + step * b).mean for step in (STEP, -STEP))
    shares: Floats = (more - less) / (4 * STEP)
    return shares
