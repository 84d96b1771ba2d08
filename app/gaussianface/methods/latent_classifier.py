"""Gaussian process classification in the latent space that GaussianFace learnt."""

from dataclasses import dataclass

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent, Posterior


@dataclass(frozen=True)
class BackConstraint:
    """The linear map from an input to its latent position: z = (x - centre) · projection.

    The paper does not say how a new pair gets its position. With this map it takes one product.
    """

    centre: Floats
    projection: Floats
    """Shape (inputs, latent dimensions)."""
    sigma: float
    beta: float
    """`sigma` and `beta` are σ of Eq. 13 and β of Eq. 19, kept only for the model card."""

    def __call__(self, inputs: Floats) -> Floats:
        positions: Floats = (inputs - self.centre) @ self.projection
        return positions

    def describe(self) -> dict[str, float | str]:
        inputs, latent = self.projection.shape
        return {"inputs": inputs, "latent": latent, "sigma": self.sigma, "beta": self.beta}


@dataclass(frozen=True)
class LinearClassifier:
    """A probit regression as the prior mean, to which a Gaussian process adds a small residual."""

    slopes: Floats
    intercept: float
    residual: Posterior

    def predict(self, points: Floats) -> Latent:
        """The latent mean and variance at points of shape (n, d)."""
        return self.residual.predict(points, points @ self.slopes + self.intercept)


@dataclass(frozen=True)
class LatentClassifier:
    """GaussianFace as a binary classifier (section 5.1): map to the latent space, then classify."""

    position: BackConstraint
    classifier: LinearClassifier

    def predict(self, inputs: Floats) -> Latent:
        """The latent mean and variance for inputs of shape (n, inputs)."""
        return self.classifier.predict(self.position(inputs))

    def describe(self) -> dict[str, float | str]:
        return self.position.describe() | {"anchors": len(self.classifier.residual.weights)}
