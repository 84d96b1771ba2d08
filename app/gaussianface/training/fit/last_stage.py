"""Turn a classifier's output into a probability and a variance, on held-back people."""

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors, fit_classifier, maximise_evidence
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.laplace import find_mode
from gaussianface.gp.posterior import Posterior
from gaussianface.methods.latent_classifier import LinearClassifier

ANCHORS = 32
# A small, smooth residual cannot outweigh the prior mean's slope, so more alike never scores
# lower. Length scales are in standard deviations of the inputs.
AMPLITUDES, BIASES, LENGTH_SCALES = (0.02, 0.2), (1e-3, 0.05), (1.5, 10.0)
LINE_PRIOR_DEVIATION = 3.0


def line_features(points: Floats) -> Floats:
    """Q for a linear kernel with a wide prior, which keeps a line finite on separable data."""
    standard = (points - points.mean(0)) / _spread(points)
    return LINE_PRIOR_DEVIATION * np.column_stack([standard, np.ones(len(points))])


def fit_probit_line(points: Floats, same: Flags) -> tuple[Floats, float]:
    """The slopes and intercept of a probit regression."""
    weights = LINE_PRIOR_DEVIATION * find_mode(line_features(points), same).weights
    slopes = weights[:-1] / _spread(points)
    return slopes, float(weights[-1] - slopes @ points.mean(0))


def fit_residual(
    points: Floats, same: Flags, prior_mean: Floats, start: Anchors | None = None
) -> Posterior:
    """`start` brings anchors and a kernel that an earlier stage learnt."""
    spread = _spread(points)
    lowest = Kernel(AMPLITUDES[0], (LENGTH_SCALES[1] * spread) ** -2, BIASES[0])
    highest = Kernel(AMPLITUDES[1], (LENGTH_SCALES[0] * spread) ** -2, BIASES[1])
    start = start or Anchors(highest, choose_anchors(points / spread, ANCHORS) * spread)
    anchors = maximise_evidence(start, points, same, prior_mean, lowest=lowest, highest=highest)
    return fit_classifier(anchors, points, same, prior_mean)


def fit_linear_classifier(
    points: Floats, same: Flags, start: Anchors | None = None
) -> LinearClassifier:
    slopes, intercept = fit_probit_line(points, same)
    residual = fit_residual(points, same, points @ slopes + intercept, start)
    return LinearClassifier(slopes, intercept, residual)


def _spread(points: Floats) -> Floats:
    spread: Floats = points.std(0) + 1e-9
    return spread
