"""The GaussianFace model: a discriminative GPLVM under the multi-task constraint (section 4).

Latent positions are tied to the data by the back-constraint Z = X · projection, so that a new
point needs no optimisation of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

from gaussianface.arrays import Flags, Floats
from gaussianface.gp import gplvm, kfda
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.moments import Moments

LOG_PARAMETER_LIMIT = 7.0  # The logs of the kernel's parameters and the noise stay within ± this.


class Domain(NamedTuple):
    """The labelled points of one data set: the target, or a source."""

    observed: Floats
    """X, of shape (n, D), centred and scaled."""
    labels: Flags
    """Shape (n,)."""


@dataclass(frozen=True)
class LatentModel:
    """Everything that training moves: the projection, the anchors, the kernel and the noise."""

    projection: Floats
    """Shape (D, d)."""
    anchors: Anchors
    noise: float
    """The variance of Eq. 16's white noise."""

    def positions(self, observed: Floats) -> Floats:
        """The latent positions Z, of shape (n, d), for X of shape (n, D)."""
        return observed @ self.projection

    def flatten(self) -> Floats:
        """All parameters in one vector: log kernel, log noise, projection, anchor points."""
        logs = [*self.anchors.kernel.log_parameters, np.log(self.noise)]
        return np.concatenate([logs, self.projection.ravel(), self.anchors.points.ravel()])

    def unflatten(self, vector: Floats) -> Self:
        """The inverse of `flatten`: a model of this one's shape, with the vector's parameters."""
        latent = self.projection.shape[1]
        logs, projection, points = np.split(vector, np.cumsum([latent + 3, self.projection.size]))
        anchors = Anchors(Kernel.from_log_parameters(logs[:-1]), points.reshape(-1, latent))
        return type(self)(projection.reshape(-1, latent), anchors, float(np.exp(logs[-1])))


class Term(NamedTuple):
    """One weighted log density in the objective. It pools `domains`, where 0 is the target."""

    weight: float
    domains: tuple[int, ...]


@dataclass(frozen=True)
class Objective:
    """Eq. 19, with log densities per observed number in place of Eq. 20's raw densities.

    The loss is -(likelihood + prior)(target) - β M. M is the mean over the sources of

        log p(target, source) - log p(target) - log p(source)
        + prior(target with source) - prior(target)

    The first line is their mutual information. The second rewards one boundary that separates the
    classes of both. β = 0 gives DGPLVM, and σ = ∞ then gives GPLVM.
    """

    target: Domain
    sources: Sequence[Domain] = ()
    sigma: float = 1.0
    beta: float = 0.0

    def __call__(self, model: LatentModel) -> tuple[float, Floats]:
        """The loss, and its gradient in the order of `LatentModel.flatten`."""
        domains = [self.target, *self.sources] if self.beta else [self.target]
        expansions = [model.anchors.expand(model.positions(each.observed)) for each in domains]
        moments = [Moments.of(e.features, *d) for e, d in zip(expansions, domains, strict=True)]
        value, moments_gradients, log_noise = self._log_posterior(moments, model.noise)

        logs = np.zeros_like(model.anchors.kernel.log_parameters)
        projection, points = np.zeros_like(model.projection), np.zeros_like(model.anchors.points)
        for domain, expansion, gradient in zip(domains, expansions, moments_gradients, strict=True):
            back = model.anchors.backward(expansion, gradient.backward(expansion.features, *domain))
            logs, points = logs + back.log_parameters, points + back.right
            projection = projection + domain.observed.T @ back.left
        return -value, -np.hstack([logs, log_noise, projection.ravel(), points.ravel()])

    def _log_posterior(
        self, moments: list[Moments], noise: float
    ) -> tuple[float, list[Moments], float]:
        """Minus the loss, and its gradients in each domain's moments and in the log noise."""

        def pooled(term: Term) -> Moments:
            return sum((moments[i] for i in term.domains), 0.0 * moments[0])

        def add_gradient(term: Term, gradient: Moments) -> None:
            for index in term.domains:
                gradients[index] += term.weight * gradient

        value, log_noise, gradients = 0.0, 0.0, [0.0 * each for each in moments]
        likelihood_terms, prior_terms = self._terms()
        for term in likelihood_terms:
            likelihood = gplvm.log_likelihood(pooled(term), noise)
            value += term.weight * likelihood.value
            log_noise += term.weight * likelihood.log_noise_gradient
            add_gradient(term, likelihood.moments_gradient)
        for term in prior_terms:
            prior, gradient = kfda.log_prior(pooled(term), self.sigma)
            value += term.weight * prior
            add_gradient(term, gradient)
        return value, gradients, log_noise

    def _terms(self) -> tuple[list[Term], list[Term]]:
        """The objective as weighted likelihood terms (Eq. 15) and prior terms (Eq. 13)."""
        likelihoods, priors = [Term(1 / self.target.observed.size, (0,))], [Term(1.0, (0,))]
        for index, source in enumerate(self.sources if self.beta else (), 1):
            share = self.beta / len(self.sources)
            each = share / (self.target.observed.size + source.observed.size)
            likelihoods += [Term(each, (0, index)), Term(-each, (0,)), Term(-each, (index,))]
            priors += [Term(share, (0, index)), Term(-share, (0,))]
        return likelihoods, priors


def fit_latent_model(objective: Objective, start: LatentModel, iterations: int) -> LatentModel:
    """Minimise Eq. 19 over all of the model's parameters together, by L-BFGS."""
    vector = start.flatten()
    limits = np.full(len(vector), np.inf)
    limits[: start.projection.shape[1] + 3] = LOG_PARAMETER_LIMIT
    result = minimize(
        lambda vector: objective(start.unflatten(vector)),
        vector,
        jac=True,
        bounds=np.column_stack([-limits, limits]),
        options={"maxiter": iterations},
    )
    return start.unflatten(result.x)
