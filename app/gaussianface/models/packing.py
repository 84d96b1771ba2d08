"""Frozen dataclasses to named arrays and back, so that a bundle needs no pickle.

An array is named by its field's path, as in "residual.anchors.points". Where a part's class is not
the declared one, the array "class" beside its fields names it. A part that is kept in another file
has that file's name in its place. So the names of fields and classes belong to the bundle format.
"""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

Packed = TypeVar("Packed")
BYTE_STEP = np.float32(1 / 128)
CLASS = "class"


class Packer:
    """Turns dataclasses into the .npz files in `files`, which maps names to contents."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self._packed: dict[str, Any] = {}

    def pack(self, file: str, value: Any, declared: type, shared: Mapping[type, str]) -> None:
        """A part of a class in `shared` goes to the file named there, once for all that use it."""
        if self._packed.setdefault(file, value) is not value:
            raise ValueError(f"Two different parts claim {file}")
        if file not in self.files:
            arrays = self._flatten(value, declared, "", shared)
            np.savez_compressed(npz := io.BytesIO(), allow_pickle=False, **arrays)
            self.files[file] = npz.getvalue()

    def _flatten(
        self, value: Any, declared: type, prefix: str, shared: Mapping[type, str]
    ) -> dict[str, Any]:
        hints = get_type_hints(type(value))
        arrays = {} if type(value) is declared else {prefix + CLASS: np.array(type(value).__name__)}
        for field in fields(value):
            part, name, hint = getattr(value, field.name), prefix + field.name, hints[field.name]
            if file := next((shared[x] for x in shared if isinstance(part, x)), None):
                self.pack(file, part, hint, shared)
                arrays[name] = np.array(file)
            elif is_dataclass(part):
                arrays |= self._flatten(part, hint, f"{name}.", shared)
            else:
                arrays[name] = _for_storage(np.asarray(part))
        return arrays


class Unpacker:
    """Rebuilds what `Packer` wrote, and each file only once. Only `classes` can be named.

    An array that a file lacks comes from `absent`, by file and name, or else from its default.
    """

    def __init__(
        self,
        files: Mapping[str, bytes],
        classes: Iterable[type] = (),
        absent: Mapping[str, Mapping[str, object]] | None = None,
    ) -> None:
        self._files, self._absent = files, absent or {}
        self._classes = {each.__name__: each for each in classes}
        self._unpacked: dict[str, Any] = {}

    def unpack(self, file: str, declared: Callable[..., Packed]) -> Packed:
        """Raises `KeyError` if a file, an array or a class is missing."""
        if file not in self._unpacked:
            arrays = dict(self._absent.get(file, {}))
            if file in self._files or not arrays:
                with np.load(io.BytesIO(self._files[file]), allow_pickle=False) as stored:
                    arrays |= {name: _from_storage(each) for name, each in stored.items()}
            self._unpacked[file] = self._rebuild(declared, arrays, "")
        value: Packed = self._unpacked[file]
        return value

    def _rebuild(self, declared: Any, arrays: Mapping[str, Any], prefix: str) -> Any:
        kind = self._classes[arrays[prefix + CLASS]] if prefix + CLASS in arrays else declared
        hints, parts = get_type_hints(kind), {}
        for field in fields(kind):
            name, hint = prefix + field.name, hints[field.name]
            if isinstance(arrays.get(name), str) and hint is not str:
                parts[field.name] = self.unpack(arrays[name], hint)
            elif is_dataclass(hint) or f"{name}.{CLASS}" in arrays:
                parts[field.name] = self._rebuild(hint, arrays, f"{name}.")
            elif name in arrays or field.default is field.default_factory is MISSING:
                parts[field.name] = arrays[name]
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
