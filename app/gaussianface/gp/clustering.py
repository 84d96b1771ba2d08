"""Clustering by the predictive variance, which is low where points are dense (section 3.2)."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gaussianface.arrays import Floats, Integers
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.kernel import Kernel

# In length scales: when a point has arrived, and when two arrivals are one equilibrium.
ARRIVED, SAME_EQUILIBRIUM = 1e-4, 0.05
MOST_STEPS, SEGMENT_SAMPLES = 500, 20


class Clusters(NamedTuple):
    labels: Integers
    """Each point's cluster, numbered from zero."""
    equilibria: Floats


@dataclass(frozen=True)
class VarianceFunction:
    """Eq. 7 as amplitude - kᵀ · reduction · k, with k the covariances to the anchors.

    It uses constant noise in place of W, which would bring in the labels, and the kernel's
    RBF part alone.
    """

    kernel: Kernel
    anchors: Floats
    reduction: Floats

    @classmethod
    def fit(cls, anchors: Anchors, points: Floats, noise: float) -> Self:
        rbf = Anchors(replace(anchors.kernel, bias=0.0), anchors.points)
        features, identity = rbf.features(points), np.eye(len(rbf.points))
        left_over = np.linalg.inv(identity + features.T @ features / noise)
        return cls(rbf.kernel, rbf.points, rbf.whitening.T @ (identity - left_over) @ rbf.whitening)

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The variance at each point, and its gradient."""
        covariance = self.kernel(points, self.anchors)
        pull = covariance @ self.reduction
        gradient = self.kernel.backward(points, self.anchors, covariance, -2 * pull).left
        return self.kernel.amplitude - np.einsum("nq,nq->n", pull, covariance), gradient


def descend(variance: VarianceFunction, points: Floats) -> Floats:
    """Follow Eq. 8 from each point to its stable equilibrium."""
    lengths = variance.kernel.precisions**-0.5
    points, strides = points.copy(), np.full(len(points), 0.1)
    values, gradients = variance(points)
    for _ in range(MOST_STEPS):
        moving = np.flatnonzero(strides > ARRIVED)
        if not len(moving):
            break
        downhill = -gradients[moving] * lengths
        downhill /= np.linalg.norm(downhill, axis=1, keepdims=True) + 1e-300
        trial = points[moving] + strides[moving, None] * downhill * lengths
        trial_values, trial_gradients = variance(trial)
        lower = trial_values < values[moving]
        moved = moving[lower]
        points[moved], values[moved] = trial[lower], trial_values[lower]
        gradients[moved] = trial_gradients[lower]
        # Short strides cannot leap a ridge into another basin.
        strides[moving] = np.minimum(strides[moving] * np.where(lower, 1.2, 0.5), 0.2)
    return points


def cluster(variance: VarianceFunction, points: Floats, support: float = 0.95) -> Clusters:
    """Join equilibria between which the variance stays low.

    Low means under the level that a share `support` of the points lie under.
    """
    arrivals = descend(variance, points)
    scaled = arrivals * np.sqrt(variance.kernel.precisions)
    firsts: list[int] = []
    for index, arrival in enumerate(scaled):
        if np.all(np.linalg.norm(scaled[firsts] - arrival, axis=1) > SAME_EQUILIBRIUM):
            firsts.append(index)
    equilibria, basins = arrivals[firsts], cdist(scaled, scaled[firsts]).argmin(1)

    level = np.quantile(variance(points)[0], support)
    along = np.linspace(0, 1, SEGMENT_SAMPLES)[:, None, None]
    joined = []
    for start in equilibria:
        segments = (start + along * (equilibria - start)).reshape(-1, points.shape[1])
        joined.append(variance(segments)[0].reshape(SEGMENT_SAMPLES, -1).max(0) <= level)
    return Clusters(connected_components(np.array(joined), directed=False)[1][basins], equilibria)
