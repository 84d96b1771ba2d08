"""Fit a `DamageModel`: what strangers gain from shared faults, and the noise that faults add."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.laplace import probit
from gaussianface.gp.posterior import Latent
from gaussianface.methods.damage_model import DamageModel, excesses, shared_faults
from gaussianface.methods.shifts import Shifts
from gaussianface.training.fit.last_stage import fit_probit_line

TAIL_SHARE, LEAST_TAIL = 0.007, 8  # A set's tail is the mean of its highest scores.
EXCESS_WEIGHT = 200.0  # A tail that is too high costs this many times as much as one too low.
HARD_SHARE, HARD_WEIGHT = 0.25, 400.0  # The cost of lowering the hardest clean genuine pairs.
ORDINARY_SHARE = 0.97  # This share of clean pairs is below each measure's first start.
START_STEPS = np.array([0, 0.05, 0.12, 0.25, 0.5, 0.75])  # From there to the worst damage.
# Few people in easy photos say little about noise, so its weights start from a prior.
PRIOR_LOG_NOISE, PRIOR_NOISE_WEIGHT, LEAST_NOISE_WEIGHT = -3.0, 1.0, 0.4
LEAST_NOISE_SHARE = 0.02


class Compared(NamedTuple):
    """Pairs as a method compares them before any allowance, with each side's conditions."""

    latent: Latent
    a: Floats
    b: Floats
    same: Flags


def fit_damage_model(
    clean: Compared,
    poor: Sequence[Compared],
    strangers: Sequence[Compared],
    shifts: Shifts,
    slack: float = 0.0,
    noise_only: int = 0,
) -> DamageModel:
    """`clean` and `poor` are balanced pairs. `strangers` are clean, then in each kind of damage.

    `slack` is how far a damaged tail may pass the clean one, in deviations of strangers' scores.
    The first `noise_only` faults add variance, and take nothing off the mean.
    """
    count = clean.a.shape[1] - len(shifts)
    measures = [shared_faults(each.a, each.b, count) for each in strangers]
    ordinary = np.quantile(measures[0], ORDINARY_SHARE, axis=0)
    worst = np.max([ordinary, *(np.median(each, axis=0) for each in measures)], axis=0)
    starts = (ordinary + START_STEPS[:, None] * (worst - ordinary)).astype(np.float32)
    starts[:, :noise_only] = starts[:, count : count + noise_only] = np.inf

    def shared(pairs: Compared) -> Floats:
        return excesses(shared_faults(pairs.a, pairs.b, count), starts)

    genuine = clean.latent.mean[clean.same]
    hard = shared(clean)[clean.same][genuine <= np.quantile(genuine, HARD_SHARE)]
    weights = _fit_shared_weights(
        [(each.latent.mean, shared(each)) for each in strangers], hard.mean(0), slack
    )
    everything = [clean, *poor]
    lowered = [each.latent.mean - shared(each) @ weights for each in everything]
    (slope,), intercept = fit_probit_line(lowered[0][:, None], clean.same)
    log_noise, *noise_weights = _fit_noise(
        slope * np.concatenate(lowered) + intercept,
        np.concatenate([np.stack([each.a, each.b], axis=1)[..., :count] for each in everything]),
        np.concatenate([each.same for each in everything]),
    )
    # Noise that even perfect photos have would only shrink every score alike, so it is divided out.
    scale = float(1 / (np.exp(-log_noise) + 2))
    model = DamageModel(
        weights, float(slope), intercept, scale, np.array(noise_weights), starts, shifts
    )
    model = replace(model, noise_scale=scale * _share_that_strangers_show(model, strangers))
    # The line was fitted without noise, which would now make clean pairs' probabilities too timid.
    gain = float(np.sqrt(1 + np.median(model.noise(clean.a) + model.noise(clean.b))))
    return replace(model, slope=gain * model.slope, intercept=gain * intercept)


def _fit_shared_weights(
    sets: Sequence[tuple[Floats, Floats]], costs: Floats, slack: float
) -> Floats:
    """Weights that bring each damaged set's tail down to the clean one's, and no further.

    A set is its strangers' means and their `excesses`. The first set is clean. `costs` has the
    mean excesses of hard genuine pairs, from which as little as possible is taken.
    """
    spread = sets[0][0].std()
    scaled = [((means / spread).astype(np.float32), shared) for means, shared in sets]

    def tail(means: Floats, shared: Floats, weights: Floats) -> Floats:
        """The mean of the highest scores, then its gradient."""
        scores = means - shared @ weights.astype(np.float32)
        count = min(max(LEAST_TAIL, int(TAIL_SHARE * len(means))), len(means))
        top = np.argpartition(scores, -count)[-count:]
        return np.append(scores[top].mean(dtype=float), -shared[top].mean(0))

    start = np.zeros(len(costs))
    level = tail(*scaled[0], start)[0] + slack

    def loss(weights: Floats) -> tuple[float, Floats]:
        tails = np.array([tail(*each, weights) for each in scaled])[1:]
        excess = tails[:, 0] - level
        pulls = np.where(excess > 0, EXCESS_WEIGHT, 1) * excess / max(1, len(excess))
        gradient = 2 * pulls @ tails[:, 1:] + HARD_WEIGHT * costs
        return pulls @ excess + HARD_WEIGHT * costs @ weights, gradient

    weights: Floats = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x * spread
    return weights


def _share_that_strangers_show(model: DamageModel, strangers: Sequence[Compared]) -> float:
    """The share of the model's noise by which strangers' scores spread more under damage.

    The rest of the noise is in genuine pairs only. Dividing scores by it would make poor photos
    match far less often than the asked rate allows.
    """
    noise = np.array([np.mean(model.noise(x.a) + model.noise(x.b)) for x in strangers])
    variances = np.array([each.latent.mean.var() for each in strangers])
    share = noise @ (variances / variances[0] - 1) / (noise @ noise + 1e-12)
    return float(np.clip(share, LEAST_NOISE_SHARE, 1))


def _fit_noise(mean: Floats, faults: Floats, same: Flags) -> Floats:
    """The weights w for which each photo adds exp([1, *faults] · w) to its pair's variance.

    `faults` has shape (pairs, 2, k). Their weights are positive, so a worse photo adds more noise.
    """
    inputs = np.pad(faults, [(0, 0), (0, 0), (1, 0)], constant_values=1)
    prior = np.append(PRIOR_LOG_NOISE, np.full(faults.shape[-1], PRIOR_NOISE_WEIGHT))

    def loss(weights: Floats) -> tuple[float, Floats]:
        noises = np.exp(inputs @ weights)
        variance = 1 + noises.sum(1)
        likelihood = probit(mean / np.sqrt(variance), same)
        variance_gradient = likelihood.slope * mean / (2 * variance**1.5)
        gradient = np.einsum("n,ns,nsw->w", variance_gradient, noises, inputs)
        from_prior = weights - prior
        return from_prior @ from_prior / 2 - likelihood.value, gradient + from_prior

    bounds = [(-8, 2)] + [(LEAST_NOISE_WEIGHT, 4)] * (len(prior) - 1)
    weights: Floats = minimize(loss, prior, jac=True, bounds=bounds).x
    return weights
