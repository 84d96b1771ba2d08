"""What two photos' faults do to a comparison.

A descriptor reports damage as well as identity, so strangers who are damaged alike look alike. What
both photos could share is taken off the mean, and each one's faults add to the variance.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent


def lost(information: Floats) -> Floats:
    """The length of that part of a unit embedding which is not identity."""
    length: Floats = np.sqrt(np.clip(1 - np.square(information), 0, 1))
    return length


def shared_faults(a: Floats, b: Floats) -> Floats:
    """From faults of shape (pairs, k) to (pairs, 2k): their products, and the lesser of each.

    A clean photo has no fault to share, so it costs little however damaged the other one is.
    """
    return np.hstack([a * b, np.minimum(a, b)])


@dataclass(frozen=True)
class DamageModel:
    """Faults have shape (faces, k). Each is zero for a perfect photo, and no weight is negative."""

    shared_weights: Floats
    """Of `shared_faults`, in the units of the mean that comes in."""
    slope: float
    intercept: float
    noise_scale: float
    noise_weights: Floats

    def adjust(self, latent: Latent, a: Floats, b: Floats) -> Latent:
        """The latent of each pair, once its photos' faults `a` and `b` are allowed for."""
        mean = self.slope * (latent.mean - shared_faults(a, b) @ self.shared_weights)
        variance = self.slope**2 * latent.variance + (self.noise(a) + self.noise(b))
        return Latent(mean + self.intercept, variance)

    def noise(self, faults: Floats) -> Floats:
        """The variance that each photo adds. A perfect one adds none."""
        noise: Floats = self.noise_scale * np.expm1(faults @ self.noise_weights)
        return noise
