"""Tell where the parts of a bundle came from. Published files are known by their checksums."""

import hashlib
import json
from functools import cache

from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.features.face_pipeline import POSE_FILE
from gaussianface.models.bundle import MANIFEST, Bundle, Manifest
from gaussianface.models.shipped import shipped_folder
from gaussianface.results.model_card import Origin

PART_OF_FILE = {
    "detector.onnx": "detector",
    "yunet.onnx": "detector",
    "landmarks.onnx": "landmarks",
    "landmarks.dat": "landmarks",
    "descriptor.onnx": "descriptor",
    "network.onnx": "descriptor",
    "cohort.npz": "cohort",
}


def origin_of(part: str, name: str, content: bytes) -> Origin:
    """The known origin of a file with this content, or else one that has only its name."""
    return _by_checksum(part, name, hashlib.sha256(content).hexdigest())


def shipped_origin(part: str) -> Origin:
    """The origin of this part of the default bundle."""
    return next(each for each in _known() if each.part == part and each.shipped)


def origins_in_use(bundle: Bundle, liveness: bytes | None) -> list[Origin]:
    """The origins of the bundle's parts, and then of the networks that are served beside it."""
    origins = [*(bundle.manifest.provenance or _unrecorded(bundle.manifest))]
    if "information" not in bundle.pipeline.network_outputs:  # The default bundle judges damage.
        origins.append(shipped_origin("descriptor").model_copy(update={"part": "information"}))
    if POSE_FILE not in bundle.manifest.files:
        origins.append(shipped_origin("pose"))
    return origins + ([origin_of("liveness", "liveness network", liveness)] if liveness else [])


def _unrecorded(manifest: Manifest) -> list[Origin]:
    """What can be told of a bundle of format 1 or 2."""
    files = [(part, name) for name, part in PART_OF_FILE.items() if name in manifest.files]
    data = dict.fromkeys(each["name"] for each in manifest.training_data)
    methods = Origin(part="methods", name=", ".join(manifest.methods), data=data)
    return [*(_by_checksum(part, name, manifest.files[name]) for part, name in files), methods]


def _by_checksum(part: str, name: str, sha256: str) -> Origin:
    unknown = Origin(part=part, name=name, sha256=sha256)
    return next((each for each in _known() if each.sha256 == sha256), unknown)


@cache
def _known() -> list[Origin]:
    store = shipped_folder("model_store")
    listed = json.loads((store / DEFAULT_BUNDLE / MANIFEST).read_bytes())["provenance"]
    return [Origin(**each) for each in listed + json.loads((store / "origins.json").read_bytes())]
