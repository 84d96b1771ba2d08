"""Gaussian process classification in the latent space that GaussianFace learnt."""

from dataclasses import dataclass

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent, Posterior


@dataclass(frozen=True)
class BackConstraint:
    """From an input to its latent position."""

    centre: Floats
    projection: Floats
    sigma: float
    beta: float
    """σ and β as chosen on validation people, kept for the card."""

    def __call__(self, inputs: Floats) -> Floats:
        positions: Floats = (inputs - self.centre) @ self.projection
        return positions

    def describe(self) -> dict[str, float | str]:
        inputs, latent = self.projection.shape
        return {"inputs": inputs, "latent": latent, "sigma": self.sigma, "beta": self.beta}


@dataclass(frozen=True)
class LinearClassifier:
    """A probit line as the prior mean, and a bounded Gaussian process residual."""

    slopes: Floats
    intercept: float
    residual: Posterior

    def predict(self, points: Floats) -> Latent:
        return self.residual.predict(points, points @ self.slopes + self.intercept)


@dataclass(frozen=True)
class LatentClassifier:
    position: BackConstraint
    classifier: LinearClassifier

    def predict(self, inputs: Floats) -> Latent:
        return self.classifier.predict(self.position(inputs))

    def describe(self) -> dict[str, float | str]:
        return self.position.describe() | {"anchors": len(self.classifier.residual.weights)}
