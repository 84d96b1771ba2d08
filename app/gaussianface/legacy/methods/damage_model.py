"""What two photos' faults do to a comparison.

A descriptor reports damage as well as identity, so strangers who are damaged alike look alike. What
both photos share is taken off the mean, and each one's faults add to the variance. Strangers'
highest scores are then about level across photos, so one threshold serves them all.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent
from gaussianface.legacy.methods.shifts import Shifts


def shared_faults(a: Floats, b: Floats, count: int) -> Floats:
    """Measures of what each pair of photos shares, of shape (pairs, measures).

    A row of `a` or `b` has `count` faults, then the photo's extents along the `Shifts`. The
    measures are the faults' products, the lesser of each fault, and, if there are shifts, the
    furthest that both photos lie along one of them. So a clean photo shares nothing with any other.
    """
    lesser = np.minimum(a, b)
    measures = [a[:, :count] * b[:, :count], lesser[:, :count]]
    if lesser.shape[1] > count:
        measures.append(lesser[:, count:].max(1, keepdims=True))
    return np.hstack(measures)


def excesses(measures: Floats, starts: Floats | float) -> Floats:
    """max(0, measure - start) for each of each measure's starts: (pairs, starts x measures)."""
    return np.maximum(measures[:, None] - starts, 0).reshape(len(measures), -1)


@dataclass(frozen=True)
class DamageModel:
    """A fault is zero for a perfect photo, and no weight is negative."""

    shared_weights: Floats
    """The weights of the `excesses`, in the units of the incoming mean."""
    slope: float
    intercept: float
    noise_scale: float
    noise_weights: Floats
    """One for each fault."""
    starts: Floats | float
    """Shape (starts, measures). Ordinary photos stay below them all."""
    shifts: Shifts

    @property
    def width(self) -> int:
        """How many numbers `condition` gives a photo."""
        return len(self.noise_weights) + len(self.shifts)

    def condition(self, faults: Floats, vectors: Floats) -> Floats:
        """All that `adjust` needs of each photo: its faults, then its extents along the shifts."""
        return np.hstack([faults, self.shifts.extents(vectors)], dtype=np.float32)

    def adjust(self, latent: Latent, a: Floats, b: Floats) -> Latent:
        """The latent of each pair, after allowing for its photos' conditions `a` and `b`."""
        mean = self.slope * (latent.mean - self.allowance(a, b))
        variance = self.slope**2 * latent.variance + (self.noise(a) + self.noise(b))
        return Latent(mean + self.intercept, variance)

    def allowance(self, a: Floats, b: Floats) -> Floats:
        """What strangers in these two conditions gain, in the units of the incoming mean."""
        shared = excesses(shared_faults(a, b, len(self.noise_weights)), self.starts)
        allowance: Floats = shared @ self.shared_weights
        return allowance

    def noise(self, conditions: Floats) -> Floats:
        """The variance that each photo adds: noise_scale x (exp(faults · noise_weights) - 1)."""
        faults = conditions[:, : len(self.noise_weights)]
        noise: Floats = self.noise_scale * np.expm1(faults @ self.noise_weights)
        return noise
