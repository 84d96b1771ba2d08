"""Fit a `DamageModel`: the score that shared faults add, and the variance that each fault adds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.laplace import probit
from gaussianface.gp.posterior import Latent
from gaussianface.methods.damage_model import DamageModel, shared_faults
from gaussianface.training.fit.last_stage import fit_probit_line

TAIL_SHARE, LEAST_TAIL = 0.003, 10
# If damaged strangers' highest scores exceed the clean strangers', the gap costs this many times as
# much as if they fall short.
EXCESS_WEIGHT = 200.0
# The weight of a penalty on the variance of the amount taken off clean pairs. Such variance would
# reorder them.
CLEAN_WEIGHT = 30.0
# A small set of easy photos says little about noise, so the noise weights have a prior.
PRIOR_LOG_NOISE, PRIOR_NOISE_WEIGHT, LEAST_NOISE_WEIGHT = -3.0, 1.0, 0.4


class Compared(NamedTuple):
    """Pairs as a method compares them before any allowance, with each side's faults."""

    latent: Latent
    a: Floats
    b: Floats
    same: Flags


def fit_damage_model(
    clean: Compared, poor: Sequence[Compared], strangers: Sequence[Compared]
) -> DamageModel:
    """Fit the weights of shared faults, then the probit line, then the noise.

    `clean` and `poor` are balanced pairs. `strangers` holds impostor pairs: first the clean ones,
    then one set for each kind of damage.
    """
    weights = _fit_shared_weights(strangers)

    def lowered(pairs: Compared) -> Floats:
        mean: Floats = pairs.latent.mean - shared_faults(pairs.a, pairs.b) @ weights
        return mean

    (slope,), intercept = fit_probit_line(lowered(clean)[:, None], clean.same)
    everything = [clean, *poor]
    log_noise, *noise_weights = _fit_noise(
        np.concatenate([slope * lowered(each) + intercept for each in everything]),
        np.concatenate([np.stack([each.a, each.b], axis=1) for each in everything]),
        np.concatenate([each.same for each in everything]),
    )
    # Noise that perfect photos also have would shrink every score equally, so it is divided out.
    scale = float(1 / (np.exp(-log_noise) + 2))
    model = DamageModel(weights, float(slope), intercept, scale, np.array(noise_weights))
    # The line was fitted without noise. Noise now pulls clean pairs' scores towards zero, so the
    # line is steepened to make up for it.
    gain = float(np.sqrt(1 + np.median(model.noise(clean.a) + model.noise(clean.b))))
    return replace(model, slope=gain * model.slope, intercept=gain * intercept)


def _fit_shared_weights(strangers: Sequence[Compared]) -> Floats:
    """Weights that lower each damaged set's highest impostor scores to those of the clean set."""
    spread = strangers[0].latent.mean.std()
    sets = [(each.latent.mean / spread, shared_faults(each.a, each.b)) for each in strangers]
    covariance = np.atleast_2d(np.cov(sets[0][1].T))

    def tail(means: Floats, shared: Floats, weights: Floats) -> Floats:
        """The mean of the highest scores, then its gradient."""
        scores, count = means - shared @ weights, max(LEAST_TAIL, int(TAIL_SHARE * len(means)))
        top = np.argpartition(scores, -min(count, len(scores)))[-count:]
        return np.append(scores[top].mean(), -shared[top].mean(0))

    def loss(weights: Floats) -> tuple[float, Floats]:
        tails = np.array([tail(*each, weights) for each in sets])
        excess = tails[1:] - tails[0]
        costs = np.where(excess[:, 0] > 0, EXCESS_WEIGHT, 1) * excess[:, 0] / max(1, len(excess))
        blurring = CLEAN_WEIGHT * covariance @ weights
        return costs @ excess[:, 0] + blurring @ weights, 2 * (costs @ excess[:, 1:] + blurring)

    start = np.zeros(len(covariance))
    weights: Floats = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x * spread
    return weights


def _fit_noise(mean: Floats, faults: Floats, same: Flags) -> Floats:
    """[log of a perfect photo's noise, *fault weights]. `faults` has shape (pairs, 2, k)."""
    inputs = np.pad(faults, [(0, 0), (0, 0), (1, 0)], constant_values=1)
    prior = np.append(PRIOR_LOG_NOISE, np.full(faults.shape[-1], PRIOR_NOISE_WEIGHT))
    return most_probable_noise(mean, inputs, same, prior, LEAST_NOISE_WEIGHT)


def most_probable_noise(
    mean: Floats, inputs: Floats, same: Flags, prior: Floats, least: float
) -> Floats:
    """The weights w for which each photo adds exp(inputs · w) to its pair's variance.

    `inputs` has shape (pairs, 2, k), and starts with a constant. The other weights are at least
    `least`, so that a worse photo never adds less noise.
    """

    def loss(weights: Floats) -> tuple[float, Floats]:
        noises = np.exp(inputs @ weights)
        variance = 1 + noises.sum(1)
        likelihood = probit(mean / np.sqrt(variance), same)
        variance_gradient = likelihood.slope * mean / (2 * variance**1.5)
        gradient = np.einsum("n,ns,nsw->w", variance_gradient, noises, inputs)
        from_prior = weights - prior
        return from_prior @ from_prior / 2 - likelihood.value, gradient + from_prior

    bounds = [(-8, 2)] + [(least, 4)] * (len(prior) - 1)
    weights: Floats = minimize(loss, prior, jac=True, bounds=bounds).x
    return weights
