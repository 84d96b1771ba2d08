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

QUADRANT_COMPONENTS, DIRECTIONS, SHRINKAGE, EM_STEPS = 32, 64, 0.02, 6
# The features of one pair take about 100 kB, so their number is bounded apart from the recipe's.
MOST_JOINT_PAIRS, MOST_FEATURE_PAIRS = 3000, 12_000


def fit_patch_metric(sample: WeightedSample) -> PatchMetric:
    quadrants, reduced = fit_window_pca(sample.rows, QUADRANT_COMPONENTS)
    covariances = (
        fit_covariances(patch, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
        for patch in np.moveaxis(patch_vectors(reduced), 1, 0)
    )
    models = [astuple(diagonalise(each, DIRECTIONS)) for each in covariances]
    return PatchMetric(quadrants, JointBayesian(*map(np.array, zip(*models, strict=True))))


class _Sample(NamedTuple):
    templates: Floats
    people: Integers


class _Encoded(NamedTuple):
    """Pairs of every domain, as features against one codebook."""

    features: Floats
    same: Floats
    log_odds: Floats
    domains: Integers
    halves: Integers


class PatchTrainer:
    def __init__(
        self, learnt: Sequence[Faces], held_back: Faces, pairs: LabelledPairs, recipe: Recipe
    ) -> None:
        """`learnt` is the target, then the sources; `pairs` are among the held-back faces."""
        self.recipe = recipe
        self.metric = fit_patch_metric(WeightedSample.of(learnt, "quadrants"))
        *self._samples, self._held_back = (
            _Sample(self.metric.project(faces.descriptors["quadrants"]), faces.person_numbers)
            for faces in (*learnt, held_back)
        )
        self._held_back_pairs = pairs

    def bc(self) -> BcMethod:
        return BcMethod(self.metric, fit_latent_classifier(self.similarities, self.recipe))

    def fe(self, codebook: Codebook | None = None) -> FeMethod:
        """`codebook` replaces the one from Gaussian process clustering."""
        extractor = _extractor(codebook, self._encode(codebook)) if codebook else self._extractor
        parts, same = self._validation(self._on_joint(extractor.evidence))
        classifier = fit_linear_classifier(parts.sum(1, keepdims=True), same)
        return FeMethod(self.metric, extractor, classifier)

    def fe_bc(self) -> FeBcMethod:
        """Each half of the people gets its evidence from a classifier fitted on the other."""
        features, same, log_odds, domains, halves = self._encoded
        one, other = (fit_coefficients(features[halves == h], same[halves == h]) for h in (0, 1))
        crossed = np.where(halves[:, None], evidence(features, one), evidence(features, other))
        inputs = np.hstack([crossed, log_odds])
        target, *sources = (Domain(inputs[domains == d], same[domains == d]) for d in set(domains))
        validation = self._validation(self._on_joint(self._extractor.reduced_features))
        classifier = fit_latent_classifier(Domains(target, sources, validation), self.recipe)
        return FeBcMethod(self.metric, self._extractor, classifier)

    @cached_property
    def similarities(self) -> Domains:
        return self._domains(self.metric.similarities, self.recipe.pairs)

    @cached_property
    def joint_vectors(self) -> Domains:
        """One patch of each pair, in both orders."""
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
    def _encoded(self) -> _Encoded:
        return self._encode(self.codebook)

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return _extractor(self.codebook, self._encoded)

    def _encode(self, codebook: Codebook) -> _Encoded:
        rng = np.random.default_rng(self.recipe.seed)
        most, parts = min(self.recipe.pairs, MOST_FEATURE_PAIRS), []
        for_sources = min(1, SOURCES_WORTH_IN_PHOTOS / len(self._samples[0].people))
        for domain, (templates, people) in enumerate(self._samples):
            share = int(most * for_sources / (len(self._samples) - 1)) if domain else most
            for half, pairs in enumerate(balanced_pairs_in_halves(people, max(share, 8), rng)):
                features, same = _measured(templates, pairs, self._on_joint(codebook.features))
                log_odds, _ = _measured(templates, pairs, self._on_joint(codebook.patch_log_odds))
                tags = np.full(len(same), domain), np.full(len(same), half)
                parts.append((features, same, log_odds, *tags))
        return _Encoded(*map(np.concatenate, zip(*parts, strict=True)))

    def _on_joint(self, measure: Callable[[Floats], Floats]) -> Callable[[Floats, Floats], Floats]:
        return lambda a, b: measure(self.metric.joint_vectors(a, b))

    def _validation(self, measure: Callable[[Floats, Floats], Floats]) -> Domain:
        return _measured(self._held_back.templates, self._held_back_pairs, measure)

    def _domains(self, measure: Callable[[Floats, Floats], Floats], pairs: int) -> Domains:
        rng = np.random.default_rng(self.recipe.seed)
        target, *sources = (
            _measured(templates, balanced_pairs(people, pairs, rng), measure)
            for templates, people in self._samples
        )
        return Domains(target, sources, self._validation(measure))


def _extractor(codebook: Codebook, encoded: _Encoded) -> FeatureExtractor:
    return FeatureExtractor(codebook, fit_coefficients(encoded.features, encoded.same))


def _measured(
    templates: Floats, pairs: LabelledPairs, measure: Callable[[Floats, Floats], Floats]
) -> Domain:
    parts = [measure(*templates[rows.T]) for rows in batches(pairs.rows, templates)]
    return Domain(np.concatenate(parts), pairs.same)
