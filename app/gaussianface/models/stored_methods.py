"""A bundle's methods, each unpacked when it is first used. Most services only ever use one."""

import threading
from collections.abc import Iterator, Mapping, Sequence

from gaussianface.errors import BundleError
from gaussianface.legacy.absent_fields import ABSENT_FIELDS
from gaussianface.legacy.fused_by_quality import FusedByQuality
from gaussianface.legacy.plain_patch_metric import PlainPatchMetric
from gaussianface.methods.base import Method
from gaussianface.methods.catalogue import METHODS, SHARED_PARTS
from gaussianface.methods.damage_aware import Allowance, DamageAware
from gaussianface.models.packing import Packer


class StoredMethods(Mapping[str, Method]):
    def __init__(
        self, files: dict[str, bytes], names: Sequence[str], outputs: Sequence[str]
    ) -> None:
        """`outputs` are the network's. An unknown method or a missing file is a `KeyError`."""
        shared = {PlainPatchMetric: "patch-metric.npz", **SHARED_PARTS}
        self._packer, self._lock = Packer(shared, files, ABSENT_FIELDS), threading.Lock()
        classes = METHODS if "information" in outputs else METHODS | {"fused": FusedByQuality}
        self._classes = {name: classes[name] for name in names}
        self._unpacked: dict[str, Method] = {}
        for name in names:
            if f"{name}.npz" not in files:
                raise KeyError(f"{name}.npz")

    def __getitem__(self, name: str) -> Method:
        if name not in self._unpacked:
            kind = self._classes[name]
            with self._lock:
                self._unpacked.setdefault(name, self._unpack(name, kind))
        return self._unpacked[name]

    def __contains__(self, name: object) -> bool:
        return name in self._classes

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    def _unpack(self, name: str, kind: type[Method]) -> Method:
        try:
            method = self._packer.unpack(f"{name}.npz", kind)
            if (allowance := f"{name}.damage.npz") in self._packer.files:
                return DamageAware(method, self._packer.unpack(allowance, Allowance))
        except KeyError as error:
            detail = f"The bundle's method {name} lacks {error}. Copy or install it again."
            raise BundleError(detail) from error
        return method
