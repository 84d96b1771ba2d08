"""Judge a probe's damage for a bundle that cannot, because its network gives no information.

Under such a bundle, strangers in the same masks or grain match far more often than asked. A stored
template does not tell whether its photo was damaged. So the shipped networks read the probe, and
the reference is assumed to share its damage.
"""

from functools import cache

import numpy as np

from gaussianface.features.descriptors import describe, stacked
from gaussianface.features.network import Network
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.methods.fused import FusedMethod
from gaussianface.models.bundle import Bundle

ORDINARY_DECADES = 1.0  # Few good photos get a larger allowance against themselves.
WEAKER_NETWORK = 1.5  # Format 1's network suffers this much more from the same damage.


def overlooked_damage(face: AlignedFace) -> float:
    """By how many powers of ten the rate must be stricter for this face. 0 for a good photo."""
    network, method, decade = _shipped()
    projected = method.project(method.templates(stacked([describe(face, method.needs, network)])))
    condition = projected[:, -method.damage.width :]
    decades = method.damage.slope * method.damage.allowance(condition, condition).item() / decade
    return float(WEAKER_NETWORK * np.maximum(decades - ORDINARY_DECADES, 0))


@cache
def _shipped() -> tuple[Network | None, FusedMethod, float]:
    """The network, `fused`, and the rise of its threshold for a rate ten times stricter."""
    bundle = Bundle.load()
    method, calibration = bundle.methods["fused"], bundle.curves["fused"]
    assert isinstance(method, FusedMethod)
    decade = calibration.threshold(1e-4) - calibration.threshold(1e-3)
    return bundle.pipeline.network, method, decade
