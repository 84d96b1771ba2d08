"""Fit the 2D-JB paper's deciders, and convert each to a `Decider`."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.kernel import Kernel
from gaussianface.methods.decider import Decider
from gaussianface.training.fit.last_stage import fit_probit_line

GAUSSIAN_GAMMA = 0.25  # Of `svm-gaussian`'s kernel, on standardised inputs.
BOX_QUANTILES = (0.02, 0.98)  # Outside these quantiles of its inputs, a decider is a straight line.


def fit_decider(name: str, points: Floats, same: Flags) -> Decider:
    """Fit the decider `lr`, `lr2`, `svm` or `svm-gaussian` to points of shape (n, inputs)."""
    centre, spread, size = points.mean(0), points.std(0) + 1e-9, points.shape[1]
    standard = (points - centre) / spread
    linear, quadratic = np.zeros(size), np.zeros((size, size))
    support_vectors, support_weights = np.empty((0, size)), np.empty(0)
    if name == "svm-gaussian":
        model = SVC(gamma=GAUSSIAN_GAMMA).fit(standard, same)
        support_vectors, support_weights = points[model.support_], model.dual_coef_[0]
    elif name == "lr2":
        products = (standard[:, :, None] * standard[:, None, :]).reshape(len(points), -1)
        (weights,) = LogisticRegression().fit(np.hstack([standard, products]), same).coef_
        quadratic = weights[size:].reshape(size, size) / np.outer(spread, spread)
        linear = weights[:size] / spread - (quadratic + quadratic.T) @ centre
    else:
        model = SVC(kernel="linear") if name == "svm" else LogisticRegression()
        linear = model.fit(standard, same).coef_[0] / spread

    low, high = np.quantile(points, BOX_QUANTILES, axis=0)
    kernel = Kernel(1.0, 2 * GAUSSIAN_GAMMA / spread**2, 0.0)
    curve = Decider(
        name=name,
        intercept=0.0,
        linear=linear,
        quadratic=quadratic,
        kernel=kernel,
        support_vectors=support_vectors,
        support_weights=support_weights,
        low=low,
        high=high,
        outer_slope=linear * 0,
    )
    # Only the curve's shape is kept. Its scale and offset are fitted anew for the probit.
    inside = np.all((points >= low) & (points <= high), axis=1)
    (scale,), intercept = fit_probit_line(curve(points[inside])[:, None], same[inside])
    return replace(
        curve,
        intercept=intercept,
        linear=scale * linear,
        quadratic=scale * quadratic,
        support_weights=scale * support_weights,
        outer_slope=scale * linear if name in ("lr", "svm") else fit_probit_line(points, same)[0],
    )
