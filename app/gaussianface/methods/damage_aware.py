"""One of the papers' methods, made to allow for poor and unfamiliar photos."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Explaining, Method
from gaussianface.methods.damage_model import DamageModel, lost
from gaussianface.methods.poorness import poorness

FAULTS = 7


@dataclass(frozen=True)
class TypicalTemplate:
    """The shape of a method's templates, and the mean square of their values on ordinary faces."""

    shape: Integers
    mean_square: float

    def faults(self, templates: Floats, descriptors: Descriptors) -> Floats:
        """The five of `poorness`, the information lost, and how unlike the training faces it is."""
        squares = np.square(templates.reshape(len(templates), -1)).mean(1)
        novelty = np.abs(np.log(squares / self.mean_square + 1e-9))
        measured = poorness(descriptors["quality"])[:, 1:]
        return np.column_stack([measured, lost(descriptors["information"]), novelty])


@dataclass(frozen=True)
class Allowance:
    """What a bundle stores beside the method itself."""

    typical: TypicalTemplate
    damage: DamageModel


@dataclass(frozen=True)
class DamageAware:
    """A template is the inner method's, flattened, and then the photo's faults."""

    inner: Method
    allowance: Allowance

    @property
    def needs(self) -> tuple[str, ...]:
        return *self.inner.needs, "quality", "information"

    @property
    def most_pairs(self) -> int:
        return self.inner.most_pairs

    def templates(self, descriptors: Descriptors) -> Floats:
        own = self.inner.templates(descriptors)
        faults = self.allowance.typical.faults(own, descriptors)
        return np.hstack([own.reshape(len(own), -1), faults], dtype=np.float32)

    def compare(self, a: Floats, b: Floats) -> Latent:
        shape = -1, *self.allowance.typical.shape
        latent = self.inner.compare(*(each[:, :-FAULTS].reshape(shape) for each in (a, b)))
        return self.allowance.damage.adjust(latent, a[:, -FAULTS:], b[:, -FAULTS:])

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        assert isinstance(self.inner, Explaining)
        return self.allowance.damage.slope * self.inner.evidence(a, b)

    def describe(self) -> dict[str, float | str]:
        return self.inner.describe()
