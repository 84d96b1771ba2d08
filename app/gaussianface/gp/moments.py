"""The sufficient statistics of the GPLVM likelihood and the KFDA prior: sums over the points.

Their size does not grow with n, and two domains are pooled by adding their moments. A gradient with
respect to moments has the same shapes, so it uses the same class.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from gaussianface.arrays import Flags, Floats


@dataclass(frozen=True)
class Moments:
    """Sums over one domain's points, or a gradient with respect to those sums."""

    counts: Floats
    """Points in the negative and the positive class, shape (2,)."""
    sums: Floats
    """Qᵀ1 for each class, shape (2, q)."""
    grams: Floats
    """QᵀQ for each class, shape (2, q, q)."""
    cross: Floats
    """QᵀX, shape (q, D)."""
    energy: float
    """tr XᵀX."""

    @classmethod
    def of(cls, features: Floats, observed: Floats, labels: Flags) -> Self:
        """The moments of Q, of shape (n, q), and X, of shape (n, D), with n labels."""
        classes = features[~labels], features[labels]
        return cls(
            np.array([len(part) for part in classes], float),
            np.array([part.sum(0) for part in classes]),
            np.array([part.T @ part for part in classes]),
            features.T @ observed,
            float(np.einsum("nd,nd->", observed, observed)),
        )

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))

    def __rmul__(self, factor: float) -> Self:
        return type(self)(*(factor * getattr(self, field.name) for field in fields(self)))

    def backward(self, features: Floats, observed: Floats, labels: Flags) -> Floats:
        """Turn a gradient in the moments, which `self` holds, into one in Q, of shape (n, q)."""
        gradient: Floats = observed @ self.cross.T
        for sums, gram, members in zip(self.sums, self.grams, (~labels, labels), strict=True):
            gradient[members] += sums + 2 * features[members] @ gram
        return gradient
