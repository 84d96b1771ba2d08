"""One of the papers' methods, made to allow for poor and unfamiliar photos."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent
from gaussianface.legacy.methods.damage_model import DamageModel
from gaussianface.methods.allowance import lost
from gaussianface.methods.base import Method
from gaussianface.methods.local_metrics import KINDS
from gaussianface.methods.normalised import is_copy
from gaussianface.methods.poorness import poorness


def shift_vectors(method: Method, templates: Floats) -> Floats:
    """The vectors on which `Shifts` are measured. A network's regions add up to its embedding."""
    if "regions" in method.needs:
        return np.asarray(templates[..., :-KINDS].sum(1))
    return templates.reshape(len(templates), -1)


@dataclass(frozen=True)
class TypicalTemplate:
    """The shape of a method's templates, and the mean square of their values on ordinary faces."""

    shape: Integers
    mean_square: float

    def faults(self, templates: Floats, descriptors: Descriptors) -> Floats:
        """Seven for each face: the five of `poorness`, the information lost, and the novelty.

        The novelty is |log(the template's mean square / an ordinary face's)|.
        """
        squares = np.square(templates.reshape(len(templates), -1)).mean(1)
        novelty = np.abs(np.log(squares / self.mean_square + 1e-9))
        measured = poorness(descriptors["quality"])[:, 1:]
        return np.column_stack([measured, lost(descriptors["information"]), novelty])


@dataclass(frozen=True)
class StoredAllowance:
    """What a bundle stores beside the method itself."""

    typical: TypicalTemplate
    damage: DamageModel
    copy_gain: float
    """What the mean gains if both templates come from one photo.

    LBP's scores are bounded, and the strictest thresholds lie above that bound for many faces.
    """


@dataclass(frozen=True)
class DamageAware(Method):
    """A template is the inner method's, flattened, and then the photo's condition."""

    inner: Method
    allowance: StoredAllowance

    @property
    def needs(self) -> tuple[str, ...]:
        return *self.inner.needs, "quality", "information"

    @property
    def most_pairs(self) -> int:
        return self.inner.most_pairs

    @property
    def without_allowance(self) -> Method:
        return self.inner

    def templates(self, descriptors: Descriptors) -> Floats:
        own = self.inner.templates(descriptors)
        faults = self.allowance.typical.faults(own, descriptors)
        conditions = self.allowance.damage.condition(faults, shift_vectors(self.inner, own))
        return np.hstack([own.reshape(len(own), -1), conditions], dtype=np.float32)

    def compare(self, a: Floats, b: Floats) -> Latent:
        shape, cut = (-1, *self.allowance.typical.shape), -self.allowance.damage.width
        latent = self.inner.compare(*(each[:, :cut].reshape(shape) for each in (a, b)))
        mean, variance = self.allowance.damage.adjust(latent, a[:, cut:], b[:, cut:])
        gain = self.allowance.copy_gain * is_copy(a[:, :cut], b[:, :cut])
        return Latent(mean + gain, variance)

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        return self.allowance.damage.slope * self.inner.evidence(a, b)

    def describe(self) -> dict[str, float | str]:
        return self.inner.describe()
