"""The low-rank approximation K ≈ QQᵀ of section 4.5, which avoids every (n, n) matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.kernel import Kernel, KernelGradient

JITTER = 1e-6  # Added to K_qq's diagonal, so that its Cholesky factor exists.


class Expansion(NamedTuple):
    """Points expressed in terms of the anchors, with what `Anchors.backward` needs."""

    points: Floats
    """Shape (n, d)."""
    covariance: Floats
    """K_nq, the kernel between points and anchors, of shape (n, q)."""
    features: Floats
    """Q, of shape (n, q)."""


@dataclass(frozen=True)
class Anchors:
    """A kernel, and the q points of shape (q, d) through which it is approximated.

    With K_qq = LLᵀ, Q = K_nq L⁻ᵀ. The paper omits L, without which QQᵀ is not near K.
    """

    kernel: Kernel
    points: Floats

    @cached_property
    def whitening(self) -> Floats:
        """L⁻¹, of shape (q, q)."""
        covariance = self.kernel(self.points, self.points) + JITTER * np.eye(len(self.points))
        return np.linalg.inv(np.linalg.cholesky(covariance))

    def features(self, points: Floats) -> Floats:
        """Q, of shape (n, q), for points of shape (n, d)."""
        return self.expand(points).features

    def expand(self, points: Floats) -> Expansion:
        """Q, together with the intermediate results that `backward` needs."""
        covariance = self.kernel(points, self.points)
        return Expansion(points, covariance, covariance @ self.whitening.T)

    def backward(self, expansion: Expansion, gradient: Floats) -> KernelGradient:
        """Turn a gradient in Q into gradients in the kernel, the points and the anchors.

        In the result, `left` is for the points and `right` for the anchors.

        The scalar being differentiated must depend on Q only through QQᵀ = K_nq K_qq⁻¹ K_qn, as
        every objective here does.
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
