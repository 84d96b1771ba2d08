"""`bc`, `fe`, `fe-bc` and `fe-bc-net`: the GaussianFace paper's methods, which compare patches."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method, shares_of_mean
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.latent_classifier import LatentClassifier, LinearClassifier
from gaussianface.methods.patch_metric import LocalMetric


@dataclass(frozen=True)
class OnPatches(Method):
    """What the methods share: a template is the face's projected patches."""

    metric: LocalMetric

    most_pairs: ClassVar[int] = 1_200_000

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.metric.reads,)

    def templates(self, descriptors: Descriptors) -> Floats:
        return self.metric.project(descriptors[self.metric.reads])

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        first, second = self.templates(a), self.templates(b)
        alone = np.eye(first.shape[1], dtype=np.float32)[..., None]
        return shares_of_mean(self.compare, alone * first, alone * second)


@dataclass(frozen=True)
class BcMethod(OnPatches):
    """`bc`, the binary classifier (section 5.1): classifies the vector of patch similarities."""

    classifier: LatentClassifier

    most_pairs: ClassVar[int] = 2_000_000

    def compare(self, a: Floats, b: Floats) -> Latent:
        return self.classifier.predict(self.metric.similarities(a, b))

    def describe(self) -> dict[str, float | str]:
        return self.classifier.describe()


@dataclass(frozen=True)
class FeMethod(OnPatches):
    """`fe`, the feature extractor (section 5.2): a linear classifier on the codebook's features."""

    extractor: FeatureExtractor
    classifier: LinearClassifier

    def compare(self, a: Floats, b: Floats) -> Latent:
        parts = self.extractor.contributions(self.metric.joint_vectors(a, b))
        return self.classifier.predict(parts.sum(1, keepdims=True))

    def describe(self) -> dict[str, float | str]:
        return self.extractor.describe() | self.extractor.codebook.classifier.position.describe()


@dataclass(frozen=True)
class FeBcMethod(OnPatches):
    """`fe-bc` and `fe-bc-net`: the binary classifier on the feature extractor's reduced output."""

    extractor: FeatureExtractor
    classifier: LatentClassifier

    def compare(self, a: Floats, b: Floats) -> Latent:
        joint = self.metric.joint_vectors(a, b)
        return self.classifier.predict(self.extractor.reduced_features(joint))

    def describe(self) -> dict[str, float | str]:
        return self.extractor.describe() | self.classifier.describe()
