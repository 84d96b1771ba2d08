"""Read and write bundles: folders that hold a manifest and arrays (docs/reference/training.md)."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from gaussianface.decision.curve import Curve
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import BundleError
from gaussianface.features.face_pipeline import POSE_FILE, FacePipeline
from gaussianface.features.lbp_encoder import ENCODER_FILE, LbpEncoder
from gaussianface.features.network import NETWORK_CLASSES
from gaussianface.imaging.face_finder import FinderModels
from gaussianface.imaging.neural_finder import DETECTOR_FILE, LANDMARKS_FILE, NeuralModels
from gaussianface.imaging.yunet_finder import YUNET_FILE, YuNetModels
from gaussianface.legacy.dlib_finder.models import PREDICTOR_FILE, ScanningModels
from gaussianface.methods.base import Method
from gaussianface.methods.catalogue import shared_files
from gaussianface.models.packing import Packer, Unpacker
from gaussianface.models.shipped import shipped_folder
from gaussianface.models.stored_methods import StoredMethods
from gaussianface.results.model_card import Origin
from gaussianface.scratch import scratch_folder

FORMATS = (1, 2, 3, 4)
MANIFEST = "manifest.json"
SITE = "site.json"
PART_OF_FILE = {
    "detector.onnx": "detector",
    "yunet.onnx": "detector",
    "landmarks.onnx": "landmarks",
    "landmarks.dat": "landmarks",
    "descriptor.onnx": "descriptor",
    "network.onnx": "descriptor",
    "cohort.npz": "cohort",
    ENCODER_FILE: "lbp_encoder",
}


class Manifest(BaseModel):
    """The contents of manifest.json: how the bundle was made, its figures and its checksums."""

    format: int = FORMATS[-1]
    name: str
    default_method: str
    methods: list[str] = []
    recipe: dict[str, Any] = {}
    training_data: list[dict[str, Any]] = []
    provenance: list[Origin] = []
    """Where each part came from. Bundles of formats 1 and 2 have none."""
    validation: dict[str, Any] = {}
    """Figures by method on the people who were held back in training."""
    evaluation: dict[str, Any] = {}
    """Figures on test people, from `gaussianface evaluate --record`."""
    files: dict[str, str] = {}
    """Each file's SHA-256."""
    training_fingerprints: str = ""
    """Short hashes of the training photos, for `evaluate`'s warning. Older bundles have none."""
    base_name: str | None = None
    """If the bundle is calibrated for a site, the name of the one that it is a copy of."""

    @property
    def id(self) -> str:
        """The name, then a hash of the files' checksums. It changes whenever an answer could."""
        return f"{self.name}-{_sha256(json.dumps(self.files, sort_keys=True).encode())[:12]}"

    @property
    def base(self) -> Self:
        """The manifest before any calibration for a site. Stored templates carry its `id`."""
        files = {name: sha for name, sha in self.files.items() if name != SITE}
        changes = {"name": self.base_name or self.name, "base_name": None, "files": files}
        return self.model_copy(update=changes)

    @property
    def networks(self) -> dict[str, str]:
        """The checksums of the files that turn a photo into an embedding."""
        names = [name for name in self.files if name.endswith((".onnx", ".dat"))]
        return {name: self.files[name] for name in names if name != ENCODER_FILE}

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class Bundle:
    """A complete model: what finds and describes faces, the methods, and their thresholds."""

    manifest: Manifest
    pipeline: FacePipeline
    methods: Mapping[str, Method]
    curves: Mapping[str, Curve]
    folder: Path = Path()
    """Where `load` read it from."""
    base_curves: Mapping[str, Curve] = field(default_factory=dict)
    """The thresholds from training. In a calibrated bundle, `curves` are the site's."""
    calibrated_id: str | None = None
    """Set if a site's stored thresholds were applied after loading."""

    @cached_property
    def id(self) -> str:
        """The id that replies give."""
        return self.calibrated_id or self.manifest.id

    @classmethod
    def load(cls, name_or_folder: str | os.PathLike[str] = DEFAULT_BUNDLE) -> Self:
        """Read a shipped bundle or a folder. Raises `BundleError` if it is missing or damaged."""
        folder = bundle_folder(name_or_folder)
        manifest = _read_manifest(folder)
        files = {name: _read_checked(folder, name, sha) for name, sha in manifest.files.items()}
        unpacker = Unpacker(files)
        try:
            pipeline = _pipeline_of(folder, files, manifest.format)
            methods = StoredMethods(
                files, manifest.methods, manifest.format, pipeline.network_outputs
            )
            curves = base = {n: unpacker.unpack(f"{n}.thresholds.npz", Curve) for n in methods}
            if SITE in files:
                site = json.loads(files[SITE])
                curves = {name: Curve.from_json(site[name]) for name in methods}
        except KeyError as error:
            raise _damaged(folder, f"it lacks {error}, or this version does not know it") from error
        if manifest.default_method not in methods:
            raise _damaged(folder, "its default method is not among its methods")
        methods[manifest.default_method]  # Unpacked now, so that no request waits for it.
        return cls(manifest, pipeline, methods, curves, folder, base)

    def save(self, folder: Path) -> Manifest:
        """Write the bundle to a new or empty folder, whole or not at all. Returns its manifest."""
        packer = Packer(self.pipeline.files)
        for name, method in self.methods.items():
            packer.pack(f"{name}.npz", method, Method, shared_files(method))
            packer.pack(f"{name}.thresholds.npz", self.curves[name], Curve, {})
        changes = {"format": FORMATS[-1], "methods": [*self.methods]}
        manifest = self.manifest.model_copy(update=changes)
        return _write(folder, manifest, packer.files)


def save_calibrated(bundle: Bundle, folder: Path) -> Manifest:
    """Write a loaded bundle again, with its `curves` as a site's own.

    Its other files are copied byte for byte, so its templates are those of the original.
    """
    base, source = bundle.manifest.base, bundle.folder
    files = {name: _read_checked(source, name, sha) for name, sha in base.files.items()}
    files[SITE] = json.dumps({n: each.as_json() for n, each in bundle.curves.items()}).encode()
    changes = {"name": folder.resolve().name, "base_name": base.name}
    return _write(folder, base.model_copy(update=changes), files)


def _pipeline_of(folder: Path, files: Mapping[str, bytes], bundle_format: int) -> FacePipeline:
    """Settle the bundle's kind from its files' names. No other code asks which kind it has."""
    finder_models: FinderModels
    if DETECTOR_FILE in files:
        finder_models = NeuralModels(files[DETECTOR_FILE], files[LANDMARKS_FILE])
    elif PREDICTOR_FILE in files:
        finder_models = ScanningModels(folder / PREDICTOR_FILE, files.get(YUNET_FILE))
    elif YUNET_FILE in files:
        finder_models = YuNetModels(files[YUNET_FILE])
    else:
        raise KeyError(PREDICTOR_FILE)
    networks = (kind(files[kind.file_name]) for kind in NETWORK_CLASSES if kind.file_name in files)
    encoder = LbpEncoder(files[ENCODER_FILE]) if ENCODER_FILE in files else None
    # The pitch limits a face's information, so another pose network would change the scores.
    shipped_pose = "legacy" if bundle_format < 4 else "pose"
    network, pose = next(networks, None), files.get(POSE_FILE)
    return FacePipeline(finder_models, network, pose, encoder, shipped_pose)


def _write(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> Manifest:
    sums = {name: _sha256(content) for name, content in sorted(files.items())}
    manifest = manifest.model_copy(update={"files": sums})
    check_free(folder)
    with scratch_folder(folder.resolve().parent) as scratch:
        (unfinished := scratch / "bundle").mkdir()
        for name, content in files.items():
            (unfinished / name).write_bytes(content)
        manifest.write(unfinished)
        unfinished.replace(folder.resolve())
    return manifest


def check_free(folder: Path) -> None:
    """Raise unless `folder` is new or empty, and make its parent.

    A bundle is never overwritten, since subjects enrolled with it could no longer be verified.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BundleError(f"{folder} exists and is not empty. Name a new folder.")
    folder.resolve().parent.mkdir(parents=True, exist_ok=True)


def bundle_folder(name_or_folder: str | os.PathLike[str]) -> Path:
    """The folder of a bundle that is given by a shipped name or by a path.

    A shipped name wins over a folder of the same name. Write ./NAME to mean the folder.
    """
    store = shipped_folder("model_store")
    shipped = sorted(path.parent.name for path in store.glob(f"*/{MANIFEST}"))
    if isinstance(name_or_folder, str) and name_or_folder in shipped:
        return store / name_or_folder
    if not (Path(name_or_folder) / MANIFEST).is_file():
        raise BundleError(
            f"{name_or_folder} is neither a shipped bundle ({', '.join(shipped)}) "
            f"nor a folder with a {MANIFEST}."
        )
    return Path(name_or_folder)


def _read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] not in FORMATS:
            raise BundleError(
                f"The bundle in {folder} has format {fields['format']!r}, and this version of "
                f"GaussianFace reads up to format {FORMATS[-1]}. Upgrade GaussianFace."
            )
        return Manifest.model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST} cannot be read") from error


def _read_checked(folder: Path, name: str, expected: str) -> bytes:
    try:
        content = (folder / Path(name).name).read_bytes()
    except OSError as error:
        raise _damaged(folder, f"{name} cannot be read ({error.strerror})") from error
    if _sha256(content) != expected:
        raise _damaged(folder, f"{name} does not match its checksum")
    return content


def _damaged(folder: Path, how: str) -> BundleError:
    return BundleError(f"The bundle in {folder} is damaged: {how}. Copy or install it again.")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
