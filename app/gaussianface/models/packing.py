"""Frozen dataclasses to named arrays and back, so that a bundle needs no pickle.

Field names become the names of the arrays. They are therefore part of the bundle format.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

Packed = TypeVar("Packed")
BYTE_STEP = np.float32(1 / 128)


class Packer:
    """Converts between dataclasses and the .npz files in `files`, which maps names to contents.

    A field whose class is in `shared` goes to the file named there, once for all that use it. A
    field that a file lacks takes its value in `absent`, by class and name, or else its default.
    """

    def __init__(
        self,
        shared: Mapping[type, str],
        files: dict[str, bytes],
        absent: Mapping[type, Mapping[str, Any]] | None = None,
    ) -> None:
        self.files = files
        self._shared, self._absent = shared, absent or {}
        self._seen: dict[str, Any] = {}

    def pack(self, file: str, value: Any) -> None:
        """Add a dataclass to `files` under this name, along with its shared parts."""
        if self._seen.setdefault(file, value) is not value:
            raise ValueError(f"Two different parts claim {file}")
        if file not in self.files:
            arrays = self._flatten(value, "")
            np.savez_compressed(npz := io.BytesIO(), allow_pickle=False, **arrays)
            self.files[file] = npz.getvalue()

    def unpack(self, file: str, kind: Callable[..., Packed]) -> Packed:
        """Rebuild a dataclass of type `kind`. Raises `KeyError` if a file or array is missing."""
        if file not in self._seen:
            with np.load(io.BytesIO(self.files[file]), allow_pickle=False) as arrays:
                self._seen[file] = self._rebuild(kind, arrays, "")
        value: Packed = self._seen[file]
        return value

    def _shared_class(self, hint: Any) -> type | None:
        """The shared class that stands for a field's type, preferring one whose file is there."""
        kinds = [each for each in self._shared if hint in each.__mro__]
        return max(kinds, key=lambda each: self._shared[each] in self.files, default=None)

    def _flatten(self, value: Any, prefix: str) -> dict[str, Any]:
        """The arrays of a dataclass, named by their fields' paths: "residual.anchors.points"."""
        arrays: dict[str, Any] = {}
        for field in fields(value):
            part = getattr(value, field.name)
            if type(part) in self._shared:
                self.pack(self._shared[type(part)], part)
            elif is_dataclass(part):
                arrays |= self._flatten(part, f"{prefix}{field.name}.")
            else:
                arrays[prefix + field.name] = _for_storage(np.asarray(part))
        return arrays

    def _rebuild(self, kind: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
        hints = get_type_hints(kind)
        parts = {
            n: value for each in kind.__mro__ for n, value in self._absent.get(each, {}).items()
        }
        for field in fields(kind):
            name, required = field.name, field.default is field.default_factory is MISSING
            if shared := self._shared_class(hints[name]):
                parts[name] = self.unpack(self._shared[shared], shared)
            elif is_dataclass(hints[name]):
                parts[name] = self._rebuild(hints[name], arrays, f"{prefix}{name}.")
            elif prefix + name in arrays or (required and name not in parts):
                parts[name] = _from_storage(arrays[prefix + name])
        return kind(**parts)


def round_to_16_bits(array: Any) -> Any:
    """Round to half precision but keep the type float32. `pack` stores it in half the space."""
    return array.astype(np.float16).astype(np.float32)


def round_to_8_bits(array: Any) -> Any:
    """As `round_to_16_bits`, but to one byte each, for values between -1 and 1."""
    return (np.rint(array / BYTE_STEP).clip(-127, 127) * BYTE_STEP).astype(np.float32)


def _for_storage(array: Any) -> Any:
    """Bytes or half precision if that loses nothing, and otherwise the array as it is."""
    if array.dtype != np.float32:
        return array
    if np.array_equal(round_to_8_bits(array), array):
        return (array / BYTE_STEP).astype(np.int8)
    return array.astype(np.float16) if np.array_equal(round_to_16_bits(array), array) else array


def _from_storage(array: Any) -> Any:
    """Undo `_for_storage`, and turn an array without axes back into a number or a string."""
    if array.dtype == np.int8:
        array = array * BYTE_STEP
    if array.ndim == 0:
        return array.item()
    return array.astype(np.float32) if array.dtype == np.float16 else array
