"""Clustering by the predictive variance, which is low where points are dense (section 3.2)."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gaussianface.arrays import Floats, Integers
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.kernel import Kernel

SMALLEST_STEP = 1e-4  # In length scales. A point whose step is shorter has converged.
EQUILIBRIUM_RADIUS = 0.05  # In length scales. Ends closer than this are one equilibrium.
MOST_STEPS = 500
SEGMENT_SAMPLES = 20  # Places at which the line between two equilibria is tested.


class Clusters(NamedTuple):
    """The result of `cluster`."""

    labels: Integers
    """Each point's cluster, numbered from zero. Shape (n,)."""
    equilibria: Floats
    """The local minima of the variance, of shape (equilibria, d)."""


@dataclass(frozen=True)
class VarianceFunction:
    """The predictive variance of Eq. 7, as amplitude - kᵀ · reduction · k.

    k holds a point's covariances to the q anchors, and `reduction` has shape (q, q). Constant noise
    replaces the paper's W, which would bring in the labels, and the kernel's bias is left out.
    """

    kernel: Kernel
    anchors: Floats
    reduction: Floats

    @classmethod
    def fit(cls, anchors: Anchors, points: Floats, noise: float) -> Self:
        """The variance after observing points of shape (n, d), each with this noise variance."""
        rbf = Anchors(replace(anchors.kernel, bias=0.0), anchors.points)
        features, identity = rbf.features(points), np.eye(len(rbf.points))
        weight_covariance = np.linalg.inv(identity + features.T @ features / noise)
        return cls(
            rbf.kernel, rbf.points, rbf.whitening.T @ (identity - weight_covariance) @ rbf.whitening
        )

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The variance at each point, of shape (n,), and its gradient, of shape (n, d)."""
        covariance = self.kernel(points, self.anchors)
        weighted = covariance @ self.reduction
        gradient = self.kernel.backward(points, self.anchors, covariance, -2 * weighted).left
        return self.kernel.amplitude - np.einsum("nq,nq->n", weighted, covariance), gradient


def descend(variance: VarianceFunction, points: Floats) -> Floats:
    """Move each point down the variance (Eq. 8) to a local minimum. Shapes are (n, d)."""
    lengths = variance.kernel.precisions**-0.5
    points, steps = points.copy(), np.full(len(points), 0.1)
    values, gradients = variance(points)
    for _ in range(MOST_STEPS):
        moving = np.flatnonzero(steps > SMALLEST_STEP)
        if not len(moving):
            break
        downhill = -gradients[moving] * lengths
        downhill /= np.linalg.norm(downhill, axis=1, keepdims=True) + 1e-300
        trial = points[moving] + steps[moving, None] * downhill * lengths
        trial_values, trial_gradients = variance(trial)
        lower = trial_values < values[moving]
        moved = moving[lower]
        points[moved], values[moved] = trial[lower], trial_values[lower]
        gradients[moved] = trial_gradients[lower]
        # Short steps cannot jump over a ridge to another minimum.
        steps[moving] = np.minimum(steps[moving] * np.where(lower, 1.2, 0.5), 0.2)
    return points


def cluster(variance: VarianceFunction, points: Floats, support: float = 0.95) -> Clusters:
    """Cluster points of shape (n, d) by the equilibria to which they descend.

    Two equilibria belong to one cluster if the variance stays low along the line between them. Low
    means under the `support` quantile of the points' own variances.
    """
    ends = descend(variance, points)
    scaled = ends * np.sqrt(variance.kernel.precisions)
    distinct: list[int] = []
    for index, end in enumerate(scaled):
        if np.all(np.linalg.norm(scaled[distinct] - end, axis=1) > EQUILIBRIUM_RADIUS):
            distinct.append(index)
    equilibria, basins = ends[distinct], cdist(scaled, scaled[distinct]).argmin(1)

    level = np.quantile(variance(points)[0], support)
    along = np.linspace(0, 1, SEGMENT_SAMPLES)[:, None, None]
    joined = []
    for start in equilibria:
        segments = (start + along * (equilibria - start)).reshape(-1, points.shape[1])
        joined.append(variance(segments)[0].reshape(SEGMENT_SAMPLES, -1).max(0) <= level)
    return Clusters(connected_components(np.array(joined), directed=False)[1][basins], equilibria)
