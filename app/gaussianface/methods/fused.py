"""`fused`: one formula on the network's embeddings, and then a Gaussian process.

    s(a, b) = a · b − allowance(a, b)

`Cohort.vectors` gives a and b, and `methods/allowance.py` has the allowance.
"""

from abc import ABC
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Flags, Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.features.network import with_unit_sum
from gaussianface.gp.posterior import Latent
from gaussianface.methods.allowance import LEAST_BETWEEN_FRAMES, Allowance, lost
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort, likeness
from gaussianface.methods.latent_classifier import LinearClassifier

LEAST_LOST = 0.2  # Even a perfect photo shows the face in only one pose and one light.


class OnEmbeddings(Method, ABC):
    """A template is the embedding and the information, so it outlasts any change to the score."""

    needs: ClassVar[tuple[str, ...]] = ("embedding", "information")
    most_pairs: ClassVar[int] = 10_000_000
    template_is_network_output: ClassVar[bool] = True

    def templates(self, descriptors: Descriptors) -> Floats:
        return np.hstack([descriptors[name] for name in self.needs], dtype=np.float32)

    def compare(self, a: Floats, b: Floats) -> Latent:
        return self.compare_projected(self.project(a), self.project(b))

    def pool(self, descriptors: Descriptors, groups: Flags) -> Descriptors:
        """Average the frames. One with information q has the weight q / (1 - q² + LEAST_LOST²).

        The information is averaged too, and does not grow: one camera's frames share their faults.
        """
        information = descriptors["information"]
        weights = groups * ((information + 1e-3) / (lost(information) ** 2 + LEAST_LOST**2)).T
        weights /= weights.sum(1, keepdims=True)
        pooled = unit_length(weights @ descriptors["embedding"])
        return {"embedding": pooled, "information": weights @ information}

    def scan(self, probe: Floats, templates: Floats) -> Floats:
        """The plain cosine, which ranks the nearest few as `compare` would."""
        cosines: Floats = templates @ np.append(probe[:-1], np.float32(0))
        return cosines


@dataclass(frozen=True)
class FusedMethod(OnEmbeddings):
    allowance: Allowance
    classifier: LinearClassifier
    """From s to the latent mean and variance."""

    @property
    def least_between_frames(self) -> tuple[float, float]:
        return LEAST_BETWEEN_FRAMES

    @property
    def cohort(self) -> Cohort:
        return self.allowance.cohort

    @cached_property
    def between_frames(self) -> Method:
        return replace(self, allowance=self.allowance.between_frames)

    def project(self, templates: Floats) -> Floats:
        """Each face's vector, and then its condition."""
        vectors = self.cohort.vectors(embeddings := templates[:, :-1])
        c = likeness(vectors, self.cohort.columns)
        return np.hstack([vectors, self.allowance.conditions(c, embeddings, templates[:, -1])])

    def compare_projected(self, a: Floats, b: Floats) -> Latent:
        cut = -self.allowance.width
        conditions = a[:, cut:], b[:, cut:]
        s = np.vecdot(a[:, :cut], b[:, :cut]) - self.allowance(*conditions)
        return self.allowance.with_noise(self.classifier.predict(s[:, None]), *conditions)

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        """Each region against the whole of the other face. These add up to a · b."""
        first, second = (self._region_vectors(each["regions"][0]) for each in (a, b))
        shares: Floats = (first @ second.sum(0) + second @ first.sum(0)) / 2
        return self.classifier.slopes * shares

    def describe(self) -> dict[str, float | str]:
        faces, dimensions = self.allowance.cohort.embeddings.shape
        anchors = len(self.classifier.residual.weights)
        return {"embedding": dimensions, "cohort": faces, "anchors": anchors}

    def _region_vectors(self, regions: Floats) -> Floats:
        cohort = self.allowance.cohort
        return with_unit_sum(cohort.without_warps(regions - cohort.centre / len(regions)))
