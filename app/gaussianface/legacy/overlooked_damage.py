"""Judge a probe's damage for a bundle that cannot, because its network gives no information.

Under such a bundle, strangers in the same masks or grain match far more often than asked. A stored
template does not tell whether its photo was damaged. So the shipped networks read the probe, and
the reference is assumed to share its damage.
"""

from functools import cache

import numpy as np

from gaussianface.features.descriptors import describe, stacked
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.methods.allowance import Allowance
from gaussianface.methods.fused import FusedMethod
from gaussianface.models.bundle import Bundle

# These were fitted so that each kind of damage costs what it did in the release 59e0d2f.
ORDINARY_ALLOWANCE = 0.1  # Few good photos get more against themselves.
DECADES = 27  # For each unit of allowance above that.


def overlooked_damage(face: AlignedFace) -> float:
    """By how many powers of ten the rate must be stricter for this face. 0 for a good photo."""
    pipeline, allowance = _shipped()
    seen = stacked([describe(face, ["embedding", "information"], pipeline)])
    # c is 0, since the older bundle has a cohort of its own.
    condition = allowance.conditions(np.zeros(1), seen["embedding"], seen["information"])
    return DECADES * max(float(allowance(condition, condition).item()) - ORDINARY_ALLOWANCE, 0)


@cache
def _shipped() -> tuple[FacePipeline, Allowance]:
    fused = (bundle := Bundle.load()).methods["fused"]
    assert isinstance(fused, FusedMethod)
    return bundle.pipeline, fused.allowance
