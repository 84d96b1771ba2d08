"""One of the papers' methods, less the allowance that `fused` has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.features.descriptors import LBP, Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.allowance import LEAST_BETWEEN_FRAMES, Allowance
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort, Similarity, likeness

# What the mean gains if both templates come from one photo. LBP's scores are bounded, and for some
# faces the strictest thresholds lie above that bound.
COPY_GAIN = 20.0
COPY_TOLERANCE = 1e-3  # For rounding. Templates of two photos differ by far more.
LEAST_BETWEEN_LBP_FRAMES = 2.5, LEAST_BETWEEN_FRAMES[1]  # Strangers score higher on LBP.


def is_copy(a: Floats, b: Floats) -> Flags:
    """Whether each pair of rows is equal in every number.

    A distance would not do: a template's largest numbers show pose and light, and not identity.
    """
    equal: Flags = np.abs(a - b).max(1) < COPY_TOLERANCE
    return equal


@dataclass(frozen=True)
class Normalised(Method):
    """mean = slope × (the inner mean / gain − allowance) + intercept.

    The inner method reads `regions` or `patches`, whose sum is an embedding. A template is the
    inner one, flattened, and then the face's condition.
    """

    inner: Method
    shape: Integers
    """Of an inner template."""
    similarity: Similarity
    """The inner method's own, before its classifier. c is measured by it."""
    allowance: Allowance
    gain: float
    """How far the inner mean rises with that similarity, whose units the allowance has."""
    slope: float
    intercept: float

    @property
    def needs(self) -> tuple[str, ...]:
        return *self.inner.needs, "information"

    @property
    def most_pairs(self) -> int:
        return self.inner.most_pairs

    @property
    def cohort(self) -> Cohort:
        return self.allowance.cohort

    @property
    def without_allowance(self) -> Method:
        return self.inner

    @property
    def least_between_frames(self) -> tuple[float, float]:
        return LEAST_BETWEEN_LBP_FRAMES if self.needs[0] in LBP else LEAST_BETWEEN_FRAMES

    @cached_property
    def between_frames(self) -> Method:
        return replace(self, allowance=self.allowance.between_frames)

    def templates(self, descriptors: Descriptors) -> Floats:
        own = self.inner.templates(descriptors)
        embeddings = descriptors[self.needs[0]].sum(1)
        c = likeness(self.similarity.factors(embeddings)[0], self._cohort_columns)
        conditions = self.allowance.conditions(c, embeddings, descriptors["information"])
        return np.hstack([own.reshape(len(own), -1), conditions], dtype=np.float32)

    def compare(self, a: Floats, b: Floats) -> Latent:
        cut, scale = -self.allowance.width, self.slope / self.gain
        inner = self.inner.compare(*(each[:, :cut].reshape(-1, *self.shape) for each in (a, b)))
        conditions = a[:, cut:], b[:, cut:]
        mean = scale * inner.mean - self.slope * self.allowance(*conditions) + self.intercept
        mean += COPY_GAIN * is_copy(a[:, :cut], b[:, :cut])
        return self.allowance.with_noise(Latent(mean, scale**2 * inner.variance), *conditions)

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        return self.slope / self.gain * self.inner.evidence(a, b)

    def describe(self) -> dict[str, float | str]:
        return self.inner.describe() | {"cohort": len(self.allowance.cohort.embeddings)}

    @cached_property
    def _cohort_columns(self) -> Floats:
        return np.ascontiguousarray(self.similarity.factors(self.cohort.embeddings)[1].T)
