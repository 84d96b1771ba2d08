"""The 2D-JB paper's four classifiers of (X1, X2), which it calls deciders, in one form."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.kernel import Kernel


@dataclass(frozen=True)
class Decider:
    """intercept + x · linear + xᵀ · quadratic · x + Σ support_weights · kernel(x, support_vectors).

    `lr` and `svm` use only the linear term, `lr2` adds the quadratic one, and `svm-gaussian` uses
    the kernel term. The output is on the probit scale: Φ of it is a probability.

    A curved decider bends back far from its training data, which is where two copies of one photo
    lie. So the formula holds only in the box from `low` to `high`. Outside it the decider continues
    in a straight line, with `outer_slope`.
    """

    name: str
    intercept: float
    linear: Floats
    quadratic: Floats
    kernel: Kernel
    support_vectors: Floats
    support_weights: Floats
    low: Floats
    high: Floats
    outer_slope: Floats

    def __call__(self, points: Floats) -> Floats:
        """The output, of shape (n,), for points of shape (n, inputs)."""
        inside = np.clip(points, self.low, self.high)
        curve = np.vecdot(inside, self.linear + inside @ self.quadratic)
        bumps = self.kernel(inside, self.support_vectors) @ self.support_weights
        value: Floats = self.intercept + curve + bumps + (points - inside) @ self.outer_slope
        return value
