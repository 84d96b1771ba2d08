"""GaussianFace as a feature extractor: a codebook, and four statistics against it (section 5.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.latent_classifier import BackConstraint
from gaussianface.methods.patch_metric import joint_similarity

BANDS = 11


@dataclass(frozen=True)
class PatchClassifier:
    """Whether one pair of patches shows one person. Their similarity gives the prior mean."""

    position: BackConstraint
    slope: float
    intercept: float
    posterior: Posterior

    def predict(self, joint: Floats) -> Latent:
        prior_mean = self.slope * joint_similarity(joint) + self.intercept
        return self.posterior.predict(self.position(joint), prior_mean)


@dataclass(frozen=True)
class Codebook:
    classifier: PatchClassifier
    centres: Floats
    spreads: Floats
    weights: Floats
    probabilities: Floats
    variances: Floats

    def features(self, joint: Floats) -> Floats:
        """Δ¹ to Δ⁴ side by side, of shape (pairs, bands, centres, 2 x dimensions + 2).

        Each joint vector counts for a centre by its responsibility. The sums run over both
        orders, and over the patches of each horizontal band of the face.
        """
        points = joint.reshape(len(joint), BANDS, -1, joint.shape[-1])
        squares, precisions = points * points, self.spreads**-2
        log_densities = (
            points @ (self.centres * precisions).T
            - squares @ (precisions / 2).T
            - (np.log(self.spreads) + self.centres**2 * precisions / 2).sum(1)
        )
        shares = softmax(log_densities + np.log(self.weights), axis=-1).mT
        mass, sums = shares.sum(-1, keepdims=True), shares @ points
        first = sums - mass * self.centres
        second = shares @ squares - (sums + first) * self.centres

        # As printed, Δ³ and Δ⁴ are constants of a centre. Here they compare the pair with it.
        own = self.classifier.predict(joint.reshape(-1, joint.shape[-1]))
        odds, variances = (x.reshape(*points.shape[:-1], 1) for x in (own.log_odds, own.variance))
        statistics = [
            first / self.spreads,
            second * precisions,
            shares @ odds - mass * logit(self.probabilities)[:, None],
            shares @ variances / self.variances[:, None],
        ]
        return np.concatenate(statistics, axis=-1, dtype=np.float32) * self.weights[:, None]

    def patch_log_odds(self, joint: Floats) -> Floats:
        """The mean over both orders, of shape (pairs, patches)."""
        own = self.classifier.predict(joint.reshape(-1, joint.shape[-1]))
        log_odds: Floats = own.log_odds.reshape(joint.shape[:-1]).mean(-1)
        return log_odds


def evidence(features: Floats, coefficients: Floats) -> Floats:
    """What each of the four statistics adds to a linear classifier, of shape (pairs, 4)."""
    products = np.einsum("nbcf,bcf->nf", features, coefficients)
    dimensions = products.shape[-1] // 2 - 1
    starts = [0, dimensions, 2 * dimensions, 2 * dimensions + 1]
    return np.add.reduceat(products, starts, axis=-1, dtype=float)


@dataclass(frozen=True)
class FeatureExtractor:
    """The codebook, with the coefficients of a linear classifier on its features."""

    codebook: Codebook
    coefficients: Floats

    def evidence(self, joint: Floats) -> Floats:
        return evidence(self.codebook.features(joint), self.coefficients)

    def reduced_features(self, joint: Floats) -> Floats:
        """Few enough for a latent variable model: the evidence, and each patch's part in Δ³."""
        return np.hstack([self.evidence(joint), self.codebook.patch_log_odds(joint)])

    def describe(self) -> dict[str, float | str]:
        return {"centres": len(self.codebook.centres), "features": self.coefficients.size}
