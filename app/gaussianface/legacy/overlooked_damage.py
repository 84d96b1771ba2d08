"""Judge a probe's damage for a bundle that cannot, because its network gives no information.

Under such a bundle, strangers in the same masks or grain match far more often than asked. A stored
template does not tell whether its photo was damaged. So the shipped networks read the probe, and
the reference is assumed to share its damage.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from gaussianface.features.descriptors import describe, stacked
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.legacy.methods.damage_model import DamageModel
from gaussianface.legacy.methods.warps import Warps
from gaussianface.methods.allowance import lost
from gaussianface.models.bundle import Bundle
from gaussianface.models.packing import Unpacker
from gaussianface.models.shipped import shipped_folder

FILE = "overlooked-damage.npz"
ORDINARY_DECADES = 1.0  # Few good photos get a larger allowance against themselves.
WEAKER_NETWORK = 1.5  # Format 1's network suffers this much more from the same damage.


@dataclass(frozen=True)
class DamageScale:
    """The parts of format 3's shipped `fused` that rate one photo's damage."""

    warps: Warps
    damage: DamageModel
    decade: float
    """The rise of that method's threshold for a rate ten times stricter."""


def overlooked_damage(face: AlignedFace) -> float:
    """By how many powers of ten the rate must be stricter for this face. 0 for a good photo."""
    pipeline, scale = _shipped()
    seen = stacked([describe(face, ["embedding", "information"], pipeline)])
    faults = lost(scale.warps.information(seen["embedding"], seen["information"]))
    condition = scale.damage.condition(faults, seen["embedding"])
    gain = scale.damage.slope * scale.damage.allowance(condition, condition).item()
    return float(WEAKER_NETWORK * np.maximum(gain / scale.decade - ORDINARY_DECADES, 0))


@cache
def _shipped() -> tuple[FacePipeline, DamageScale]:
    content = (shipped_folder("model_store") / "legacy" / FILE).read_bytes()
    return Bundle.load().pipeline, Unpacker({FILE: content}).unpack(FILE, DamageScale)
