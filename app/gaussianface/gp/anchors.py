"""The low-rank form K ≈ QQᵀ of section 4.5, which spares every n x n matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.kernel import Kernel, KernelGradient

JITTER = 1e-6


class Expansion(NamedTuple):
    points: Floats
    covariance: Floats
    """K_nq."""
    features: Floats
    """Q."""


@dataclass(frozen=True)
class Anchors:
    """With K_qq = LLᵀ, Q = K_nq L⁻ᵀ. The paper omits L, without which QQᵀ is not near K."""

    kernel: Kernel
    points: Floats

    @cached_property
    def whitening(self) -> Floats:
        """L⁻¹."""
        covariance = self.kernel(self.points, self.points) + JITTER * np.eye(len(self.points))
        return np.linalg.inv(np.linalg.cholesky(covariance))

    def features(self, points: Floats) -> Floats:
        """Q, of shape (n, q)."""
        return self.expand(points).features

    def expand(self, points: Floats) -> Expansion:
        covariance = self.kernel(points, self.points)
        return Expansion(points, covariance, covariance @ self.whitening.T)

    def backward(self, expansion: Expansion, gradient: Floats) -> KernelGradient:
        """Carry a gradient from Q to the kernel, the points (left) and the anchors (right).

        The scalar must depend on Q through QQᵀ = K_nq K_qq⁻¹ K_qn alone, as all ours do.
        """
        points, covariance, features = expansion
        cross = self.kernel.backward(points, self.points, covariance, gradient @ self.whitening)
        within = self.kernel.backward(
            self.points,
            self.points,
            self.kernel(self.points, self.points),
            -self.whitening.T @ (features.T @ gradient) @ self.whitening / 2,
        )
        return KernelGradient(
            cross.log_parameters + within.log_parameters,
            cross.left,
            cross.right + within.left + within.right,
        )
