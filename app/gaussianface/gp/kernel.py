"""The kernel of Eq. 16: a Gaussian with one length scale for each dimension (ARD), plus a bias."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats


class KernelGradient(NamedTuple):
    """A scalar's gradients in the kernel's log parameters and in its two sets of points."""

    log_parameters: Floats
    left: Floats
    right: Floats


@dataclass(frozen=True)
class Kernel:
    """k(x, y) = amplitude · exp(-½ Σ precisions (x - y)²) + bias.

    Eq. 16's white noise belongs to the likelihood, and is kept there.
    """

    amplitude: float
    precisions: Floats
    """One over each dimension's squared length scale. Shape (d,)."""
    bias: float

    @classmethod
    def from_log_parameters(cls, logs: Floats) -> Self:
        """The inverse of `log_parameters`."""
        amplitude, *precisions, bias = np.exp(logs)
        return cls(float(amplitude), np.array(precisions), float(bias))

    @property
    def log_parameters(self) -> Floats:
        """The logs of the amplitude, the precisions and the bias. Shape (d + 2,)."""
        return np.log([self.amplitude, *self.precisions, self.bias])

    @property
    def prior_variance(self) -> float:
        """k(x, x), which is the same at every x."""
        return self.amplitude + self.bias

    def __call__(self, left: Floats, right: Floats) -> Floats:
        """The (n, m) covariances between points of shape (n, d) and (m, d)."""
        covariance: Floats = (left * self.precisions) @ right.T
        covariance -= (left**2 @ self.precisions / 2)[:, None]
        covariance -= right**2 @ self.precisions / 2
        np.exp(covariance, out=covariance)
        covariance *= self.amplitude
        covariance += self.bias
        return covariance

    def backward(
        self, left: Floats, right: Floats, covariance: Floats, gradient: Floats
    ) -> KernelGradient:
        """Turn a gradient in `covariance = self(left, right)` into gradients in the inputs."""
        weights = gradient * (covariance - self.bias)
        left_offsets = weights @ right - weights.sum(1)[:, None] * left
        right_offsets = weights.T @ left - weights.sum(0)[:, None] * right
        precisions = (
            ((left * left_offsets).sum(0) + (right * right_offsets).sum(0)) * self.precisions / 2
        )
        return KernelGradient(
            np.array([weights.sum(), *precisions, gradient.sum() * self.bias]),
            left_offsets * self.precisions,
            right_offsets * self.precisions,
        )
