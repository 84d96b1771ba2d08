"""Fit `bc`, `fe`, `fe-bc` and `fe-bc-net`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.dgplvm import Domain
from gaussianface.methods.codebook import Codebook, FeatureExtractor
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.patch_metric import LocalMetric
from gaussianface.methods.patches import BcMethod, FeBcMethod, FeMethod
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs
from gaussianface.training.data.weighted_sample import SOURCES_WORTHS, WeightedSample
from gaussianface.training.fit.codebook import fit_codebook, fit_extractor, regression_inputs
from gaussianface.training.fit.folds import Measure, Part, cross_fitted, joined, patch_templates
from gaussianface.training.fit.last_stage import fit_linear_classifier, line_evidence
from gaussianface.training.fit.latent import Domains, fit_latent_classifier
from gaussianface.training.fit.local_metrics import PatchMetricFitter, SummedMetricFitter
from gaussianface.training.recipe import Recipe

# The weights to try for a source's pair in `fe`'s regression. A target's pair has weight 1.
SOURCE_PAIR_WEIGHTS = (0.0, 0.1, 0.5)


@dataclass(frozen=True)
class PatchTrainer:
    """Fits the stages after a metric. The codebook that methods share is fitted once."""

    held_back: Part
    """The held-back pairs, with the metric that the bundle keeps."""
    training: Sequence[Part]
    recipe: Recipe

    @classmethod
    def on_plain_lbp(
        cls, learnt: Sequence[Faces], held_back: Faces, pairs: LabelledPairs, recipe: Recipe
    ) -> Self:
        """`learnt` is the target, then the sources."""
        fitter = PatchMetricFitter(WeightedSample.of(learnt, "quadrants").rows)
        return cls._with_metric(learnt, held_back, pairs, recipe, fitter.fit)

    @classmethod
    def on_summed(
        cls,
        learnt: Sequence[Faces],
        held_back: Faces,
        pairs: LabelledPairs,
        recipe: Recipe,
        reads: str,
        cohort: Cohort,
    ) -> Self:
        """`reads` is `patches` or `regions`."""
        stored = reads == "patches" and "fused" not in recipe.methods  # See `choose_default`.
        fitter = SummedMetricFitter(reads, WeightedSample.of(learnt, reads).rows, cohort, stored)
        return cls._with_metric(learnt, held_back, pairs, recipe, fitter.fit)

    @classmethod
    def _with_metric(
        cls,
        learnt: Sequence[Faces],
        held_back: Faces,
        pairs: LabelledPairs,
        recipe: Recipe,
        fit: Callable[[WeightedSample], LocalMetric],
    ) -> Self:
        """Of the `SOURCES_WORTHS`, the one with the highest evidence on `pairs` is kept."""
        choices = []
        for worth in SOURCES_WORTHS if learnt[1:] else SOURCES_WORTHS[:1]:
            metric = fit(sample := WeightedSample.of(learnt, None, worth))
            part = Part(metric, patch_templates(metric, held_back.descriptors[metric.reads]), pairs)
            similarities, same = part.measured(_similarities)
            choices.append((line_evidence(similarities.sum(1, keepdims=True), same), part, sample))
        _, part, sample = max(choices, key=lambda choice: choice[0])
        rng = np.random.default_rng(recipe.seed)
        training = cross_fitted(
            learnt, part.metric.reads, lambda kept: fit(sample.take(kept)), recipe.pairs, rng
        )
        return cls(part, training, recipe)

    def bc(self) -> BcMethod:
        classifier = fit_latent_classifier(self.similarities, self.recipe)
        return BcMethod(self.held_back.metric, classifier)

    def fe(self, codebook: Codebook | None = None) -> FeMethod:
        """Fit `fe`. If `codebook` is given, it replaces the one from clustering."""
        extractor, reduced = self._extract(codebook) if codebook else self._extracted
        inputs, same = joined([reduced.target, reduced.validation])
        classifier = fit_linear_classifier(_total_contribution(inputs), same)
        return FeMethod(self.held_back.metric, extractor, classifier)

    def fe_bc(self) -> FeBcMethod:
        extractor, reduced = self._extracted
        classifier = fit_latent_classifier(reduced, self.recipe)
        return FeBcMethod(self.held_back.metric, extractor, classifier)

    @cached_property
    def similarities(self) -> Domains:
        """The input of `bc`: each sampled pair's vector of patch similarities."""
        return self._domains(_similarities)

    @cached_property
    def joint_vectors(self) -> Domains:
        """The codebook's input: one random patch's joint vector for each pair."""
        rng = np.random.default_rng(self.recipe.seed)

        def one_patch(metric: LocalMetric, a: Floats, b: Floats) -> Floats:
            chosen = rng.integers(a.shape[1], size=len(a))
            joint: Floats = metric.joint_vectors(a, b)[np.arange(len(a)), chosen, 0]
            return joint

        return self._domains(one_patch)

    @cached_property
    def codebook(self) -> Codebook:
        return fit_codebook(self.joint_vectors, self.held_back.metric.terms, self.recipe)

    @cached_property
    def _extracted(self) -> tuple[FeatureExtractor, Domains]:
        return self._extract(self.codebook)

    def _extract(self, codebook: Codebook) -> tuple[FeatureExtractor, Domains]:
        """Fit the extractor, and return it with every pair's reduced features.

        Each fold's features come from an extractor that was fitted without that fold.
        """
        encoded = [
            part.measured(
                lambda metric, a, b: regression_inputs(codebook, metric.joint_vectors(a, b))
            )
            for part in self.training
        ]

        def fit(source_weight: float, without_fold: int | None = None) -> FeatureExtractor:
            used = [
                (each, np.full(len(each.labels), source_weight if part.domain else 1.0))
                for part, each in zip(self.training, encoded, strict=True)
                if part.fold != without_fold and (source_weight or not part.domain)
            ]
            domains, weights = zip(*used, strict=True)
            return fit_extractor(codebook, joined(domains), np.concatenate(weights))

        choices = []
        for weight in SOURCE_PAIR_WEIGHTS[: None if self.training[-1].domain else 1]:
            unseen = _reduced(self.held_back, extractor := fit(weight))
            worth = line_evidence(_total_contribution(unseen.observed), unseen.labels)
            choices.append((worth, weight, extractor, unseen))
        _, weight, extractor, unseen = max(choices, key=lambda choice: choice[0])
        by_fold = {fold: fit(weight, fold) for fold in {part.fold for part in self.training}}
        parts = [_reduced(part, by_fold[part.fold]) for part in self.training]
        return extractor, self._by_domain(parts, unseen)

    def _domains(self, measure: Measure) -> Domains:
        parts = [part.measured(measure) for part in self.training]
        return self._by_domain(parts, self.held_back.measured(measure))

    def _by_domain(self, parts: Sequence[Domain], validation: Domain) -> Domains:
        """Group `parts`, one for each of `self.training`, into the target and the sources."""
        target, *sources = (
            joined(
                [
                    each
                    for each, part in zip(parts, self.training, strict=True)
                    if part.domain == domain
                ]
            )
            for domain in range(self.training[-1].domain + 1)
        )
        return Domains(target, sources, validation)


def _similarities(metric: LocalMetric, a: Floats, b: Floats) -> Floats:
    return metric.similarities(a, b)


def _reduced(part: Part, extractor: FeatureExtractor) -> Domain:
    return part.measured(
        lambda metric, a, b: extractor.reduced_features(metric.joint_vectors(a, b))
    )


def _total_contribution(reduced: Floats) -> Floats:
    """The output of `fe`'s regression, of shape (pairs, 1), from reduced features."""
    total: Floats = reduced[:, :4].sum(1, keepdims=True)
    return total
