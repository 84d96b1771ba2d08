"""The 2D-JB paper's four deciders, in one form and on the probit scale."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.kernel import Kernel


@dataclass(frozen=True)
class Decider:
    """A quadratic plus Gaussian bumps; each decider leaves some of the parts empty.

    Curves bend back far from their data, where one photo sent twice lies. So they hold only
    in the box from `low` to `high`, and beyond it the decider goes on along `outer_slope`.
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
        inside = np.clip(points, self.low, self.high)
        curve = np.vecdot(inside, self.linear + inside @ self.quadratic)
        bumps = self.kernel(inside, self.support_vectors) @ self.support_weights
        value: Floats = self.intercept + curve + bumps + (points - inside) @ self.outer_slope
        return value
