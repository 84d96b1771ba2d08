"""Fit a Gaussian process classifier, with its kernel chosen by marginal likelihood."""

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import KMeans

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.laplace import evidence_gradient, find_mode
from gaussianface.gp.posterior import Posterior

MOST_POINTS_FOR_K_MEANS = 5000


def choose_anchors(points: Floats, count: int, seed: int = 0) -> Floats:
    """Up to `count` anchors for points of shape (n, d): their k-means centres.

    If there are no more distinct points than that, they are the anchors, and QQᵀ equals K.
    """
    distinct = np.unique(points[:: -(-len(points) // MOST_POINTS_FOR_K_MEANS)], axis=0)
    if len(distinct) <= count:
        return distinct
    centres: Floats = KMeans(count, n_init=1, random_state=seed).fit(distinct).cluster_centers_
    return centres


def fit_classifier(
    anchors: Anchors, points: Floats, labels: Flags, prior_mean: Floats | float = 0.0
) -> Posterior:
    """The Laplace posterior (Eq. 3) for points of shape (n, d) and their n labels.

    `prior_mean` is the latent function's prior mean at each point.
    """
    mode = find_mode(anchors.features(points), labels, prior_mean)
    return Posterior(anchors, mode.weights, mode.covariance)


def log_evidence(
    anchors: Anchors, points: Floats, labels: Flags, prior_mean: Floats | float = 0.0
) -> tuple[float, Floats]:
    """The log marginal likelihood (Eq. 4), and its gradient in the kernel's log parameters."""
    expansion = anchors.expand(points)
    mode = find_mode(expansion.features, labels, prior_mean)
    gradient = anchors.backward(expansion, evidence_gradient(expansion.features, mode))
    return mode.log_evidence, gradient.log_parameters


def maximise_evidence(
    start: Anchors,
    points: Floats,
    labels: Flags,
    prior_mean: Floats | float = 0.0,
    *,
    lowest: Kernel,
    highest: Kernel,
) -> Anchors:
    """Choose the kernel that maximises Eq. 4, and return the same anchor points with it.

    Each parameter stays between its values in `lowest` and `highest`.
    """

    def with_kernel(logs: Floats) -> Anchors:
        return Anchors(Kernel.from_log_parameters(logs), start.points)

    def loss(logs: Floats) -> tuple[float, Floats]:
        value, gradient = log_evidence(with_kernel(logs), points, labels, prior_mean)
        return -value, -gradient

    bounds = list(zip(lowest.log_parameters, highest.log_parameters, strict=True))
    logs = np.clip(start.kernel.log_parameters, lowest.log_parameters, highest.log_parameters)
    options = {"maxiter": 30, "ftol": 1e-6}
    return with_kernel(minimize(loss, logs, jac=True, bounds=bounds, options=options).x)
