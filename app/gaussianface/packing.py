"""Frozen dataclasses to named arrays and back, so that a bundle needs no pickle.

Field names become the names of the arrays. They are therefore part of the bundle format.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

Packed = TypeVar("Packed")


class Packer:
    """A field of a class in `shared` goes to a file of its own, once for all that use it."""

    def __init__(self, shared: Mapping[type, str], files: dict[str, bytes]) -> None:
        self.files = files
        self._shared = shared
        self._seen: dict[str, Any] = {}

    def pack(self, file: str, value: Any) -> None:
        if self._seen.setdefault(file, value) is not value:
            raise ValueError(f"Two different parts claim {file}")
        if file not in self.files:
            arrays = self._flatten(value, "")
            np.savez(npz := io.BytesIO(), allow_pickle=False, **arrays)
            self.files[file] = npz.getvalue()

    def unpack(self, file: str, kind: Callable[..., Packed]) -> Packed:
        if file not in self._seen:
            with np.load(io.BytesIO(self.files[file]), allow_pickle=False) as arrays:
                self._seen[file] = self._rebuild(kind, arrays, "")
        value: Packed = self._seen[file]
        return value

    def _flatten(self, value: Any, prefix: str) -> dict[str, Any]:
        arrays: dict[str, Any] = {}
        for field in fields(value):
            part = getattr(value, field.name)
            if type(part) in self._shared:
                self.pack(self._shared[type(part)], part)
            elif is_dataclass(part):
                arrays |= self._flatten(part, f"{prefix}{field.name}.")
            else:
                arrays[prefix + field.name] = _narrowed(np.asarray(part))
        return arrays

    def _rebuild(self, kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
        hints, parts = get_type_hints(kind), {}
        for name in (field.name for field in fields(kind)):
            if hints[name] in self._shared:
                parts[name] = self.unpack(self._shared[hints[name]], hints[name])
            elif is_dataclass(hints[name]):
                parts[name] = self._rebuild(hints[name], arrays, f"{prefix}{name}.")
            else:
                parts[name] = _widened(arrays[prefix + name])
        return kind(**parts)


def halved(array: Any) -> Any:
    """Round to what half precision holds, which `pack` then stores in half the space."""
    return array.astype(np.float16).astype(np.float32)


def _narrowed(array: Any) -> Any:
    lossless = array.dtype == np.float32 and np.array_equal(halved(array), array)
    return array.astype(np.float16) if lossless else array


def _widened(array: Any) -> Any:
    if array.ndim == 0:
        return array.item()
    return array.astype(np.float32) if array.dtype == np.float16 else array
