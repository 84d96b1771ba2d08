"""Fit the GaussianFace model to a target and its sources, choosing σ and β on validation people."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors
from gaussianface.gp.dgplvm import Domain, LatentModel, Objective, fit_latent_model
from gaussianface.gp.kernel import Kernel
from gaussianface.gp.laplace import find_mode
from gaussianface.methods.latent_classifier import BackConstraint, LatentClassifier
from gaussianface.training.fit.folds import joined
from gaussianface.training.fit.last_stage import fit_linear_classifier, line_features
from gaussianface.training.recipe import Recipe

LATENT_SIZE = 4
ITERATIONS = 30


class Domains(NamedTuple):
    """Labelled pairs, as inputs to the GaussianFace model, from each data set."""

    target: Domain
    sources: Sequence[Domain]
    validation: Domain
    """Pairs of the target's held-back people."""


class LatentSpace(NamedTuple):
    """What the GaussianFace model learns: the map to latent positions, a kernel, and the noise."""

    position: BackConstraint
    anchors: Anchors
    noise: float


def fit_latent_space(domains: Domains, recipe: Recipe) -> LatentSpace:
    """Minimise Eq. 19 for each σ and β in the recipe, and keep the best on the validation pairs."""
    centre = domains.target.observed.mean(0)
    scale = np.sqrt(domains.target.observed.var(0).mean())
    target, *sources = (
        Domain(np.asarray((each.observed - centre) / scale, float), each.labels)
        for each in (domains.target, *domains.sources)
    )
    start = _principal_start(target.observed, recipe)
    spaces = []
    for sigma, beta in product(recipe.sigmas, recipe.betas if sources else [0.0]):
        model = fit_latent_model(Objective(target, sources, sigma, beta), start, ITERATIONS)
        position = BackConstraint(centre, model.projection / scale, sigma, beta)
        spaces.append(LatentSpace(position, model.anchors, model.noise))
    return max(spaces, key=lambda space: _evidence(space, domains.validation))


def fit_latent_classifier(domains: Domains, recipe: Recipe) -> LatentClassifier:
    """Learn a latent space, then fit the last stage in it on all of the target's pairs."""
    space = fit_latent_space(domains, recipe)
    inputs, same = joined([domains.target, domains.validation])
    classifier = fit_linear_classifier(space.position(inputs), same, space.anchors)
    return LatentClassifier(space.position, classifier)


def _principal_start(observed: Floats, recipe: Recipe) -> LatentModel:
    """The model that optimisation starts from: whitened PCA, with anchors by k-means."""
    variances, axes = np.linalg.eigh(observed.T @ observed / len(observed))
    projection = axes[:, -LATENT_SIZE:] / np.sqrt(variances[-LATENT_SIZE:] + 1e-9)
    kernel = Kernel(1.0, np.full(projection.shape[1], 0.3), 0.1)
    # Keep 20 pairs or more for each anchor. With fewer, the model could separate any labels.
    count = min(recipe.anchors, max(4, len(observed) // 20))
    points = choose_anchors(observed @ projection, count, recipe.seed)
    return LatentModel(projection, Anchors(kernel, points), noise=0.5)


def _evidence(space: LatentSpace, validation: Domain) -> float:
    """The log evidence (Eq. 4) of the validation pairs, under a line plus the learnt kernel."""
    positions = space.position(validation.observed)
    features = np.hstack([line_features(positions), space.anchors.features(positions)])
    return find_mode(features, validation.labels).log_evidence
