"""`fused` as formats 2 and 3 hold it: whitening, Joint Bayesian, warps and a damage model."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.legacy.methods.damage_model import DamageModel
from gaussianface.legacy.methods.embedding_metric import NormalisedMetric
from gaussianface.legacy.methods.warps import Warps
from gaussianface.methods.allowance import lost
from gaussianface.methods.fused import OnEmbeddings


@dataclass(frozen=True)
class LayeredFused(OnEmbeddings):
    """`damage` turns the similarity into a prior mean; a Gaussian process adds a small residual."""

    similarity: NormalisedMetric
    warps: Warps
    damage: DamageModel
    residual: Posterior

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

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        shares = self.similarity.metric.region_shares(a["regions"][0], b["regions"][0])
        return self.damage.slope * shares

    def describe(self) -> dict[str, float | str]:
        return {
            "embedding": len(self.similarity.metric.whitening),
            "cohort": len(self.similarity.cohort.embeddings),
            "anchors": len(self.residual.weights),
        }
