"""Tell where the parts of a bundle came from. Published files are known by their checksums."""

import hashlib
import json
from functools import cache

from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.features.face_pipeline import POSE_FILE
from gaussianface.legacy.unrecorded_origins import unrecorded_origins
from gaussianface.methods.catalogue import ON_NETWORK
from gaussianface.models.bundle import MANIFEST, Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.results.model_card import Origin


def known_origin(part: str, name: str, content: bytes) -> Origin:
    """The known origin of a file with this content, or else one that has only its name."""
    return _as_known(Origin(part=part, name=name, sha256=hashlib.sha256(content).hexdigest()))


def shipped_origin(part: str) -> Origin:
    """The origin of this part of the default bundle."""
    return next(each for each in _known() if each.part == part and each.shipped)


def origins_in_use(bundle: Bundle, liveness: bytes | None) -> list[Origin]:
    """The origins of the bundle's parts, and then of the networks that are served beside it."""
    origins = [*(bundle.manifest.provenance or map(_as_known, unrecorded_origins(bundle.manifest)))]
    if "information" not in bundle.pipeline.network_outputs:  # The default bundle judges damage.
        origins.append(shipped_origin("descriptor").model_copy(update={"part": "information"}))
    if POSE_FILE not in bundle.manifest.files:
        origins.append(known_origin("pose", POSE_FILE, bundle.pipeline.pose_in_use))
    origins = [x.model_copy(update={"used_by": _methods_using(x, bundle)}) for x in origins]
    return origins + ([known_origin("liveness", "liveness network", liveness)] if liveness else [])


def _methods_using(origin: Origin, bundle: Bundle) -> list[str]:
    """Every method reads the descriptor and the pose, at least to judge a photo's damage."""
    names = bundle.manifest.methods
    match origin.part:
        case "methods":
            return [name for name in names if name in origin.name.split(", ")]
        case "lbp_encoder":
            return [name for name in names if name not in ON_NETWORK]
        case "cohort":
            return [name for name in names if name == "fused" or bundle.methods[name].cohort]
    return names


def _as_known(origin: Origin) -> Origin:
    """The published file's origin, if one has this checksum."""
    alike = (each for each in _known() if origin.sha256 and each.sha256 == origin.sha256)
    return next(alike, origin)


@cache
def _known() -> list[Origin]:
    store = shipped_folder("model_store")
    listed = json.loads((store / DEFAULT_BUNDLE / MANIFEST).read_bytes())["provenance"]
    return [Origin(**each) for each in listed + json.loads((store / "origins.json").read_bytes())]
