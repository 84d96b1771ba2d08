"""`fused` for a network that tells how much of the identity each photo shows.

A template holds only the embedding and the information. So it stays valid under any later metric,
allowance or threshold for that network.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Flags, Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.damage_model import DamageModel, lost
from gaussianface.methods.embedding_metric import NormalisedMetric
from gaussianface.methods.warps import Warps

LEAST_LOST = 0.2  # Even a perfect photo shows the face in only one pose and one light.


@dataclass(frozen=True)
class FusedMethod(Method):
    """`damage` turns the similarity into a prior mean; a Gaussian process adds a small residual."""

    similarity: NormalisedMetric
    warps: Warps
    damage: DamageModel
    residual: Posterior

    needs: ClassVar[tuple[str, ...]] = ("embedding", "information")
    most_pairs: ClassVar[int] = 10_000_000
    template_is_network_output: ClassVar[bool] = True

    @property
    def cohort(self) -> Cohort:
        return self.similarity.cohort

    def templates(self, descriptors: Descriptors) -> Floats:
        return np.hstack([descriptors[name] for name in self.needs], dtype=np.float32)

    def compare(self, a: Floats, b: Floats) -> Latent:
        return self.compare_projected(self.project(a), self.project(b))

    def project(self, templates: Floats) -> Floats:
        """`NormalisedMetric`'s templates, then each photo's condition."""
        embeddings = templates[:, :-1]
        faults = lost(self.warps.information(embeddings, templates[:, -1:]))
        conditions = self.damage.condition(faults, embeddings)
        return np.hstack([self.similarity.templates(embeddings), conditions])

    def compare_projected(self, a: Floats, b: Floats) -> Latent:
        cut = -self.damage.width
        similarity = Latent(self.similarity(a[:, :cut], b[:, :cut]), np.zeros(len(a)))
        prior = self.damage.adjust(similarity, a[:, cut:], b[:, cut:])
        mean, variance = self.residual.predict(prior.mean[:, None], prior.mean)
        return Latent(mean, variance + prior.variance)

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

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        shares = self.similarity.metric.region_shares(a["regions"][0], b["regions"][0])
        return self.damage.slope * shares

    def describe(self) -> dict[str, float | str]:
        return {
            "embedding": len(self.similarity.metric.whitening),
            "cohort": len(self.cohort.embeddings),
            "anchors": len(self.residual.weights),
        }
