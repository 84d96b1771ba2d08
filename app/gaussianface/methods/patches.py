"""`bc`, `fe` and `fe-bc`: the GaussianFace paper's methods, which see patches one by one."""

from dataclasses import dataclass
from typing import ClassVar

from gaussianface.arrays import Floats
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.latent_classifier import LatentClassifier, LinearClassifier
from gaussianface.methods.patch_metric import PatchMetric


@dataclass(frozen=True)
class OnPatches:
    """What the three methods share: a template is the face's projected patches."""

    metric: PatchMetric

    needs: ClassVar[tuple[str, ...]] = ("quadrants",)
    most_pairs: ClassVar[int] = 250_000
    reads_quality: ClassVar[bool] = False

    def templates(self, descriptors: Descriptors) -> Floats:
        return self.metric.project(descriptors["quadrants"])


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
        evidence = self.extractor.evidence(self.metric.joint_vectors(a, b))
        return self.classifier.predict(evidence.sum(1, keepdims=True))

    def describe(self) -> dict[str, float | str]:
        return self.extractor.describe() | self.extractor.codebook.classifier.position.describe()


@dataclass(frozen=True)
class FeBcMethod(OnPatches):
    """`fe-bc`, both together: the binary classifier on the feature extractor's reduced output."""

    extractor: FeatureExtractor
    classifier: LatentClassifier

    def compare(self, a: Floats, b: Floats) -> Latent:
        joint = self.metric.joint_vectors(a, b)
        return self.classifier.predict(self.extractor.reduced_features(joint))

    def describe(self) -> dict[str, float | str]:
        return self.extractor.describe() | self.classifier.describe()
