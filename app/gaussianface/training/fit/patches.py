"""Fit `bc`, `fe` and `fe-bc`."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.gp.dgplvm import Domain
from gaussianface.methods.base import batches
from gaussianface.methods.codebook import Codebook, FeatureExtractor, evidence
from gaussianface.methods.joint_bayesian import JointBayesian
from gaussianface.methods.patch_metric import PatchMetric, patch_vectors
from gaussianface.methods.patches import BcMethod, FeBcMethod, FeMethod
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, balanced_pairs, balanced_pairs_in_halves
from gaussianface.training.data.weighted_sample import SOURCES_WORTH_IN_PHOTOS, WeightedSample
from gaussianface.training.fit.codebook import fit_codebook, fit_coefficients
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.last_stage import fit_linear_classifier
from gaussianface.training.fit.latent import Domains, fit_latent_classifier
from gaussianface.training.fit.pca import fit_window_pca
from gaussianface.training.recipe import Recipe

QUADRANT_COMPONENTS = 32  # Kept by each quadrant's PCA.
DIRECTIONS = 64  # This and the next two are Joint Bayesian's, for each patch.
SHRINKAGE = 0.02
EM_STEPS = 6
# The features of one pair take about 100 kB, so their number is bounded apart from the recipe's.
MOST_JOINT_PAIRS = 3000
MOST_FEATURE_PAIRS = 12_000


def fit_patch_metric(sample: WeightedSample) -> PatchMetric:
    """Fit a PCA for each quadrant, then a Joint Bayesian model for each patch."""
    quadrants, reduced = fit_window_pca(sample.rows, QUADRANT_COMPONENTS)
    covariances = (
        fit_covariances(patch, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
        for patch in np.moveaxis(patch_vectors(reduced), 1, 0)
    )
    models = [astuple(diagonalise(each, DIRECTIONS)) for each in covariances]
    return PatchMetric(quadrants, JointBayesian(*map(np.array, zip(*models, strict=True))))


class _Templates(NamedTuple):
    templates: Floats
    people: Integers


class _EncodedPairs(NamedTuple):
    """Pairs of every domain, as features against one codebook."""

    features: Floats
    same: Floats
    log_odds: Floats
    domains: Integers
    """Each pair's data set: 0 for the target, then the sources."""
    halves: Integers
    """0 or 1 for each pair. The two halves share no person."""


class PatchTrainer:
    """Fits the three patch methods. The metric and the codebook that they share are fitted once."""

    def __init__(
        self, learnt: Sequence[Faces], held_back: Faces, pairs: LabelledPairs, recipe: Recipe
    ) -> None:
        """`learnt` is the target, then the sources; `pairs` are among the held-back faces."""
        self.recipe = recipe
        self.metric = fit_patch_metric(WeightedSample.of(learnt, "quadrants"))
        *self._training, self._held_back = (
            _Templates(self.metric.project(faces.descriptors["quadrants"]), faces.person_numbers)
            for faces in (*learnt, held_back)
        )
        self._held_back_pairs = pairs

    def bc(self) -> BcMethod:
        """Fit `bc`."""
        return BcMethod(self.metric, fit_latent_classifier(self.similarities, self.recipe))

    def fe(self, codebook: Codebook | None = None) -> FeMethod:
        """Fit `fe`. `codebook` replaces the one from Gaussian process clustering."""
        extractor = _extractor(codebook, self._encode(codebook)) if codebook else self._extractor
        parts, same = self._validation(self._on_joint(extractor.evidence))
        classifier = fit_linear_classifier(parts.sum(1, keepdims=True), same)
        return FeMethod(self.metric, extractor, classifier)

    def fe_bc(self) -> FeBcMethod:
        """Fit `fe-bc`.

        A classifier scores its own training pairs too well, so each half of the people gets its
        evidence from a linear classifier that was fitted on the other half.
        """
        features, same, log_odds, domains, halves = self._encoded
        one, other = (fit_coefficients(features[halves == h], same[halves == h]) for h in (0, 1))
        cross_fitted = np.where(halves[:, None], evidence(features, one), evidence(features, other))
        inputs = np.hstack([cross_fitted, log_odds])
        target, *sources = (Domain(inputs[domains == d], same[domains == d]) for d in set(domains))
        validation = self._validation(self._on_joint(self._extractor.reduced_features))
        classifier = fit_latent_classifier(Domains(target, sources, validation), self.recipe)
        return FeBcMethod(self.metric, self._extractor, classifier)

    @cached_property
    def similarities(self) -> Domains:
        """The input of `bc`: each sampled pair's vector of patch similarities."""
        return self._domains(self.metric.similarities, self.recipe.pairs)

    @cached_property
    def joint_vectors(self) -> Domains:
        """The codebook's input: one random patch's joint vector for each pair, in both orders."""
        rng = np.random.default_rng(self.recipe.seed)

        def one_patch(joint: Floats) -> Floats:
            return joint[np.arange(len(joint)), rng.integers(joint.shape[1], size=len(joint))]

        drawn = self._domains(self._on_joint(one_patch), min(self.recipe.pairs, MOST_JOINT_PAIRS))
        target, validation, *sources = (
            Domain(joint.reshape(2 * len(joint), -1), same.repeat(2))
            for joint, same in (drawn.target, drawn.validation, *drawn.sources)
        )
        return Domains(target, sources, validation)

    @cached_property
    def codebook(self) -> Codebook:
        return fit_codebook(self.joint_vectors, self.recipe)

    @cached_property
    def _encoded(self) -> _EncodedPairs:
        return self._encode(self.codebook)

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return _extractor(self.codebook, self._encoded)

    def _encode(self, codebook: Codebook) -> _EncodedPairs:
        """Sample pairs from every domain, and compute their features against the codebook."""
        rng = np.random.default_rng(self.recipe.seed)
        most, parts = min(self.recipe.pairs, MOST_FEATURE_PAIRS), []
        for_sources = min(1, SOURCES_WORTH_IN_PHOTOS / len(self._training[0].people))
        for domain, (templates, people) in enumerate(self._training):
            share = int(most * for_sources / (len(self._training) - 1)) if domain else most
            for half, pairs in enumerate(balanced_pairs_in_halves(people, max(share, 8), rng)):
                features, same = _apply_to_pairs(
                    templates, pairs, self._on_joint(codebook.features)
                )
                log_odds, _ = _apply_to_pairs(
                    templates, pairs, self._on_joint(codebook.patch_log_odds)
                )
                tags = np.full(len(same), domain), np.full(len(same), half)
                parts.append((features, same, log_odds, *tags))
        return _EncodedPairs(*map(np.concatenate, zip(*parts, strict=True)))

    def _on_joint(self, measure: Callable[[Floats], Floats]) -> Callable[[Floats, Floats], Floats]:
        """Turn a function of joint vectors into a function of two sets of templates."""
        return lambda a, b: measure(self.metric.joint_vectors(a, b))

    def _validation(self, measure: Callable[[Floats, Floats], Floats]) -> Domain:
        return _apply_to_pairs(self._held_back.templates, self._held_back_pairs, measure)

    def _domains(self, measure: Callable[[Floats, Floats], Floats], pairs: int) -> Domains:
        """Sample up to `pairs` pairs from each data set, and apply `measure` to their templates."""
        rng = np.random.default_rng(self.recipe.seed)
        target, *sources = (
            _apply_to_pairs(templates, balanced_pairs(people, pairs, rng), measure)
            for templates, people in self._training
        )
        return Domains(target, sources, self._validation(measure))


def _extractor(codebook: Codebook, encoded: _EncodedPairs) -> FeatureExtractor:
    return FeatureExtractor(codebook, fit_coefficients(encoded.features, encoded.same))


def _apply_to_pairs(
    templates: Floats, pairs: LabelledPairs, measure: Callable[[Floats, Floats], Floats]
) -> Domain:
    """Apply `measure` to each pair's two templates, in batches, and attach the pairs' labels."""
    parts = [measure(*templates[rows.T]) for rows in batches(pairs.rows, templates)]
    return Domain(np.concatenate(parts), pairs.same)
