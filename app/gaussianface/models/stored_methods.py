"""A bundle's methods, each unpacked when it is first used. Most services only ever use one."""

import threading
from collections.abc import Iterator, Mapping, Sequence

from gaussianface.errors import BundleError
from gaussianface.legacy import absent_arrays as earlier
from gaussianface.methods.base import Method
from gaussianface.methods.catalogue import CLASSES, METHOD_NAMES
from gaussianface.models.packing import Unpacker

FIRST_TO_NAME_CLASSES = 4


class StoredMethods(Mapping[str, Method]):
    def __init__(
        self, files: Mapping[str, bytes], names: Sequence[str], version: int, outputs: Sequence[str]
    ) -> None:
        """`version` is the bundle's format, and `outputs` are its network's.

        An unknown method or a missing file is a `KeyError`.
        """
        absent = earlier.absent_arrays(files, "information" in outputs)
        self._unpacker = Unpacker(
            files, CLASSES + earlier.CLASSES, absent if version < FIRST_TO_NAME_CLASSES else None
        )
        self._files = {name: earlier.method_file(name, files) for name in names}
        self._lock = threading.Lock()
        self._unpacked: dict[str, Method] = {}
        for name in names:
            if name not in METHOD_NAMES or f"{name}.npz" not in files:
                raise KeyError(f"{name}.npz")

    def __getitem__(self, name: str) -> Method:
        if name not in self._unpacked:
            file = self._files[name]
            with self._lock:
                try:
                    self._unpacked[name] = self._unpacker.unpack(file, Method)
                except KeyError as error:
                    detail = f"The bundle's method {name} lacks {error}. Copy or install it again."
                    raise BundleError(detail) from error
        return self._unpacked[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
