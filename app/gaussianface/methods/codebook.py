"""GaussianFace as a feature extractor (section 5.2): a codebook, and four statistics against it.

A joint vector describes one patch in both photos of a pair. Throughout, `joint` has shape (pairs,
patches, orders, dimensions), as `LocalMetric.joint_vectors` gives it.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.latent_classifier import BackConstraint
from gaussianface.methods.patch_metric import joint_similarity

PATCHES_A_BAND = 5  # A band is one row of patches.


@dataclass(frozen=True)
class PatchClassifier:
    """A Gaussian process classifier of single joint vectors: one person, or two?

    Its prior mean is slope x the patch's similarity + intercept.
    """

    position: BackConstraint
    slope: float
    intercept: float
    posterior: Posterior
    terms: int
    """As in `LocalMetric`."""

    def predict(self, joint: Floats) -> Latent:
        """The latent mean and variance for joint vectors of shape (n, dimensions)."""
        prior_mean = self.slope * joint_similarity(joint, self.terms) + self.intercept
        return self.posterior.predict(self.position(joint), prior_mean)


@dataclass(frozen=True)
class Codebook:
    """The clusters of the training pairs' joint vectors, in the paper's notation."""

    classifier: PatchClassifier
    centres: Floats
    """c, of shape (centres, dimensions)."""
    spreads: Floats
    """Σ, as standard deviations of shape (centres, dimensions)."""
    weights: Floats
    """w, each cluster's share of the vectors. Shape (centres,)."""
    probabilities: Floats
    """p, the classifier's probability at each centre."""
    variances: Floats
    """σ², the classifier's variance at each centre."""

    def features(self, joint: Floats) -> Floats:
        """Δ¹ to Δ⁴ side by side, of shape (pairs, bands, centres, 2 x dimensions + 2).

        Each joint vector is weighted by its responsibility: the probability that it belongs to the
        centre. The sums run over both orders, and over the patches of each band.
        """
        from scipy.special import logit, softmax  # It is slow to load, and `fused` does without it.

        points = joint.reshape(len(joint), joint.shape[1] // PATCHES_A_BAND, -1, joint.shape[-1])
        squares, precisions = points * points, self.spreads**-2
        log_densities = (
            points @ (self.centres * precisions).T
            - squares @ (precisions / 2).T
            - (np.log(self.spreads) + self.centres**2 * precisions / 2).sum(1)
        )
        responsibilities = softmax(log_densities + np.log(self.weights), axis=-1).mT
        mass, sums = responsibilities.sum(-1, keepdims=True), responsibilities @ points
        first = sums - mass * self.centres
        second = responsibilities @ squares - (sums + first) * self.centres

        # As printed, Δ³ and Δ⁴ are constants of a centre. Here they compare the pair with it.
        latent = self.classifier.predict(joint.reshape(-1, joint.shape[-1]))
        odds, variances = (
            x.reshape(*points.shape[:-1], 1) for x in (latent.log_odds, latent.variance)
        )
        statistics = [
            first / self.spreads,
            second * precisions,
            responsibilities @ odds - mass * logit(self.probabilities)[:, None],
            responsibilities @ variances / self.variances[:, None],
        ]
        return np.concatenate(statistics, axis=-1, dtype=np.float32) * self.weights[:, None]

    def similarity(self, joint: Floats) -> Floats:
        """The sum of the patches' similarities, of shape (pairs,)."""
        total: Floats = joint_similarity(joint[:, :, 0], self.classifier.terms).sum(1)
        return total

    def patch_log_odds(self, joint: Floats) -> Floats:
        """Each patch's log odds of one person, averaged over both orders: (pairs, patches)."""
        latent = self.classifier.predict(joint.reshape(-1, joint.shape[-1]))
        log_odds: Floats = latent.log_odds.reshape(joint.shape[:-1]).mean(-1)
        return log_odds


def contributions(features: Floats, coefficients: Floats) -> Floats:
    """Each of the four statistics' contribution to a linear classifier's output: (pairs, 4).

    `features` come from `Codebook.features`, and `coefficients` have the shape of one pair's.
    """
    products = np.einsum("nbcf,bcf->nf", features, coefficients)
    dimensions = products.shape[-1] // 2 - 1
    starts = [0, dimensions, 2 * dimensions, 2 * dimensions + 1]
    return np.add.reduceat(products, starts, axis=-1, dtype=float)


@dataclass(frozen=True)
class FeatureExtractor:
    """The codebook, with the coefficients of a linear classifier on its features."""

    codebook: Codebook
    coefficients: Floats
    similarity_weight: float
    """Of the patches' summed similarity, so that the features need only correct that sum."""

    def contributions(self, joint: Floats) -> Floats:
        """The contributions of Δ¹ to Δ⁴, of shape (pairs, 4). The similarity counts with Δ³."""
        parts = contributions(self.codebook.features(joint), self.coefficients)
        parts[:, 2] += self.similarity_weight * self.codebook.similarity(joint)
        return parts

    def reduced_features(self, joint: Floats) -> Floats:
        """`contributions`, then each patch's log odds, for `fe-bc`. Shape (pairs, 4 + patches).

        The full features are too many for a latent variable model.
        """
        return np.hstack([self.contributions(joint), self.codebook.patch_log_odds(joint)])

    def describe(self) -> dict[str, float | str]:
        return {"centres": len(self.codebook.centres), "features": self.coefficients.size}
