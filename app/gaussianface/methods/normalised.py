"""One of the papers' methods, less the allowance that `fused` has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.allowance import LEAST_BETWEEN_FRAMES, Allowance
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort, Similarity, likeness

# What the mean gains if both templates come from one photo. LBP's scores are bounded, and for some
# faces the strictest thresholds lie above that bound.
COPY_GAIN = 20.0
COPY_DISTANCE = 0.002  # Of |a - b|² / (|a|² + |b|²). Two photos are never nearly so close.


def likeness_to_a_copy(a: Floats, b: Floats) -> Floats:
    """1 for each pair of equal rows, falling to 0 at `COPY_DISTANCE`."""
    distance = 1 - 2 * np.vecdot(a, b) / (np.vecdot(a, a) + np.vecdot(b, b) + 1e-12)
    likeness: Floats = np.clip(1 - distance / COPY_DISTANCE, 0, 1)
    return likeness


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

    least_between_frames = LEAST_BETWEEN_FRAMES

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
        mean += COPY_GAIN * likeness_to_a_copy(a[:, :cut], b[:, :cut])
        return self.allowance.with_noise(Latent(mean, scale**2 * inner.variance), *conditions)

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        return self.slope / self.gain * self.inner.evidence(a, b)

    def describe(self) -> dict[str, float | str]:
        return self.inner.describe() | {"cohort": len(self.allowance.cohort.embeddings)}

    @cached_property
    def _cohort_columns(self) -> Floats:
        return np.ascontiguousarray(self.similarity.factors(self.cohort.embeddings)[1].T)
