"""Kernel Fisher discriminant analysis: how well the kernel separates the two classes."""

from dataclasses import replace

import numpy as np

from gaussianface.gp.moments import Moments

REGULARISATION = 1e-8  # The paper's λ.
# Keeps 1 / J* finite when a line search moves every point far from the anchors.
LEAST_SEPARATION = 1e-9


def separation(moments: Moments, regularisation: float = REGULARISATION) -> tuple[float, Moments]:
    """The highest Fisher ratio of the two classes, J* of Eq. 12, and its gradient in the moments.

    With K = QQᵀ it equals mᵀ(λI + QᵀAAQ)⁻¹m, where m = Qᵀa is the difference of the classes' means
    and QᵀAAQ the sum of their covariances. Unlike Eq. 12 as printed, this never divides by λ.
    """
    means = moments.sums / moments.counts[:, None]
    within = (moments.grams / moments.counts[:, None, None]).sum(0) - means.T @ means
    gap = means[1] - means[0]
    direction = np.linalg.solve(within + regularisation * np.eye(len(gap)), gap)
    gradient = replace(
        0.0 * moments,
        sums=2 * np.outer((means @ direction + [-1, 1]) / moments.counts, direction),
        grams=-np.outer(direction, direction) / moments.counts[:, None, None],
    )
    return float(gap @ direction), gradient


def log_prior(moments: Moments, sigma: float) -> tuple[float, Moments]:
    """The log prior on latent positions (Eq. 13), -1 / (σ² J*), and its gradient in the moments.

    It grows as the classes separate. The printed form, -J* / σ², would punish separation.
    """
    value, gradient = separation(moments)
    value = max(value, 0) + LEAST_SEPARATION
    return -1 / (sigma**2 * value), 1 / (sigma * value) ** 2 * gradient
