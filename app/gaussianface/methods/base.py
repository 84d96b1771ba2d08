"""The one interface of every method, and comparison in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.poorness import clearest

FACES_AT_ONCE, ROWS_TO_SCAN_AT_ONCE, STEP = 500, 2000, 0.05
NUMBERS_AT_ONCE = 500_000  # Keeps a batch of templates in the processor's cache.


class Method(ABC):
    """A way to tell whether two faces show one person.

    A subclass defines the abstract members. It overrides the others only where it can do better.
    """

    @property
    def least_between_frames(self) -> tuple[float, float]:
        """Frames show two people if `between_frames` gives them a mean under either of these.

        The first applies as if no frame were damaged. The second applies with their damage: one
        person's poor frames seldom score that low, but two people in like masks do.
        """
        return 0.0, -7.0

    @property
    @abstractmethod
    def needs(self) -> tuple[str, ...]:
        """The descriptors that `templates` reads."""

    @property
    @abstractmethod
    def most_pairs(self) -> int:
        """How many pairs it scores in about a minute. Evaluation samples from larger sets."""

    @abstractmethod
    def templates(self, descriptors: Descriptors) -> Floats:
        """Each face's template, of shape (faces, ...): all that `compare` needs of the face."""

    @abstractmethod
    def compare(self, a: Floats, b: Floats) -> Latent:
        """The latent mean and variance of each pair (a[i], b[i]). Swapping them changes nothing."""

    @abstractmethod
    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        """What each place on the face adds to the latent mean of one pair, of shape (places,)."""

    @abstractmethod
    def describe(self) -> dict[str, float | str]:
        """The method's sizes and settings, for the model card."""

    @property
    def template_is_network_output(self) -> bool:
        """If so, a template stays valid under any other bundle with the same networks."""
        return False

    @property
    def cohort(self) -> Cohort | None:
        """The strangers against whom scores are normalised, or None if they are not."""
        return None

    @property
    def without_allowance(self) -> "Method":
        """The paper's own method, if this one wraps it."""
        return self

    @property
    def between_frames(self) -> "Method":
        """The method as it compares the frames of one try with each other."""
        return self

    def project(self, templates: Floats) -> Floats:
        """The part of a comparison that each template needs alone. Many pairs can share it."""
        return templates

    def compare_projected(self, a: Floats, b: Floats) -> Latent:
        """`compare(a, b)` equals `compare_projected(project(a), project(b))`."""
        return self.compare(a, b)

    def scan(self, probe: Floats, templates: Floats) -> Floats:
        """A number for each row of `templates`, higher if it is more like the probe.

        `probe` is one template, and `templates` has one flattened template in each row.
        """
        scores = []
        for rows in np.array_split(templates, len(templates) // ROWS_TO_SCAN_AT_ONCE + 1):
            together = np.concatenate([probe[None], rows.reshape(-1, *probe.shape)])
            pairs = np.column_stack([np.zeros(len(rows), int), np.arange(1, len(together))])
            scores.append(compare_pairs(self, together, pairs).score)
        return np.concatenate(scores)

    def pool(self, descriptors: Descriptors, groups: Flags) -> Descriptors:
        """One face for each row of `groups`, of shape (groups, frames): here the clearest frame."""
        rows = clearest(descriptors, groups)
        return {name: values[rows] for name, values in descriptors.items()}


def pair_batches(pairs: Integers, templates: Floats) -> list[Integers]:
    """Split pairs of row numbers, of shape (n, 2), so that their templates fit in memory."""
    return np.array_split(
        pairs, min(len(pairs), len(pairs) * templates[0].size // NUMBERS_AT_ONCE + 1)
    )


def compare_pairs(method: Method, templates: Floats, pairs: Integers) -> Latent:
    """Compare the templates at each pair of row numbers, of shape (n, 2), in batches."""
    shares = np.array_split(templates, len(templates) // FACES_AT_ONCE + 1)
    projected = np.concatenate([*map(method.project, shares)])
    parts = [
        method.compare_projected(*projected[batch.T]) for batch in pair_batches(pairs, projected)
    ]
    return Latent(*np.concatenate(parts, axis=1))


def shares_of_mean(compare: Callable[[Floats, Floats], Latent], a: Floats, b: Floats) -> Floats:
    """Split one comparison among the parts that add up to each template: (places, ...) in each.

    A part's share is half the slope of the mean as that part grows in both templates. Where the
    mean is quadratic in the templates, as Joint Bayesian's is, these add up to it exactly.
    """
    more, less = (compare(a.sum(0) + step * a, b.sum(0) + step * b).mean for step in (STEP, -STEP))
    shares: Floats = (more - less) / (4 * STEP)
    return shares
