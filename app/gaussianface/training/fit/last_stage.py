"""Every method's last stage, which turns its output into a probability and a variance.

It is a probit regression plus a small Gaussian process residual, fitted on people whom the
metric has not seen.
"""

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors, fit_classifier, maximise_evidence
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.laplace import find_mode
from gaussianface.gp.posterior import Posterior
from gaussianface.methods.latent_classifier import LinearClassifier

ANCHORS = 32
# These bounds keep the residual small and smooth. It then cannot reverse the prior mean's slope, so
# a more similar pair never scores lower. Length scales are in standard deviations of the inputs.
AMPLITUDES = (0.02, 0.2)
BIASES = (1e-3, 0.05)
LENGTH_SCALES = (1.5, 10.0)
LINE_PRIOR_DEVIATION = 3.0  # Of the probit regression's weights, on standardised inputs.


def line_features(points: Floats) -> Floats:
    """A linear kernel's features Q, of shape (n, d + 1): the standardised points and a 1.

    Q is scaled so that its weights have a wide normal prior. That keeps the slopes finite when the
    classes separate perfectly.
    """
    standard = (points - points.mean(0)) / _spread(points)
    return LINE_PRIOR_DEVIATION * np.column_stack([standard, np.ones(len(points))])


def fit_probit_line(points: Floats, same: Flags) -> tuple[Floats, float]:
    """The slopes, of shape (d,), and intercept of a probit regression on points of shape (n, d)."""
    weights = LINE_PRIOR_DEVIATION * find_mode(line_features(points), same).weights
    slopes = weights[:-1] / _spread(points)
    return slopes, float(weights[-1] - slopes @ points.mean(0))


def line_evidence(points: Floats, same: Flags) -> float:
    """The log evidence (Eq. 4) of a probit regression on these points. It ranks settings."""
    return find_mode(line_features(points.astype(float)), same).log_evidence


def fit_residual(
    points: Floats, same: Flags, prior_mean: Floats, start: Anchors | None = None
) -> Posterior:
    """Fit a Gaussian process to what `prior_mean` leaves unexplained, with a bounded kernel.

    `start` gives anchors and a kernel from an earlier stage. If it is None, k-means chooses the
    anchors.
    """
    spread = _spread(points)
    lowest = Kernel(AMPLITUDES[0], (LENGTH_SCALES[1] * spread) ** -2, BIASES[0])
    highest = Kernel(AMPLITUDES[1], (LENGTH_SCALES[0] * spread) ** -2, BIASES[1])
    start = start or Anchors(highest, choose_anchors(points / spread, ANCHORS) * spread)
    anchors = maximise_evidence(start, points, same, prior_mean, lowest=lowest, highest=highest)
    return fit_classifier(anchors, points, same, prior_mean)


def fit_linear_classifier(
    points: Floats, same: Flags, start: Anchors | None = None
) -> LinearClassifier:
    """Fit a probit regression to points of shape (n, d), then a residual on top of it."""
    slopes, intercept = fit_probit_line(points, same)
    residual = fit_residual(points, same, points @ slopes + intercept, start)
    return LinearClassifier(slopes, intercept, residual)


def _spread(points: Floats) -> Floats:
    spread: Floats = points.std(0) + 1e-9
    return spread
