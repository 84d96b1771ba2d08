"""Read an ONNX file that a user names, together with any weights that it keeps in other files.

Serving must do without the `onnx` library, so this module walks the file's protobuf fields itself.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gaussianface.errors import InvalidRequestError

# The messages of onnx.proto that can hold a tensor: each field's number, and the message in it.
HOLDS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
RAW_DATA, EXTERNAL_DATA, DATA_LOCATION = 9, 13, 14  # A tensor's fields.
IS_EXTERNAL = b"\x01"
VARINT, WITH_LENGTH, FIXED_BYTES = 0, 2, {1: 8, 5: 4}  # Protobuf's wire types.
MOST_BYTES = 2**31 - 1  # Of one protobuf message.


class _Field(NamedTuple):
    number: int
    wire_type: int
    content: bytes

    def encoded(self) -> bytes:
        length = _varint(len(self.content)) if self.wire_type == WITH_LENGTH else b""
        return _varint(self.number << 3 | self.wire_type) + length + self.content


class _UnusableDataError(Exception):
    """Its text continues the sentence "NAME.onnx keeps weights in"."""


def read_onnx(path: Path, field: str) -> bytes:
    """The file with all its weights inside. One without external data is returned byte for byte.

    A missing, short or out-of-folder data file raises `InvalidRequestError` for `field`.
    """
    content = path.read_bytes()
    if b"location" not in content:  # The key that names a data file.
        return content
    try:
        whole = _with_weights(content, "model", path)
    except _UnusableDataError as error:
        raise InvalidRequestError(f"{path.name} keeps weights in {error}.", field) from None
    except (ValueError, LookupError):  # It is no ONNX file, which its loader will say.
        return content
    if len(whole) > MOST_BYTES:
        raise InvalidRequestError(f"{path.name} has over 2 GB of weights, the limit.", field)
    return whole


def _with_weights(message: bytes, kind: str, path: Path) -> bytes:
    fields = [*_fields(message)]
    if kind != "tensor":
        for place, each in enumerate(fields):
            if inner := HOLDS[kind].get(each.number):
                fields[place] = each._replace(content=_with_weights(each.content, inner, path))
    elif _Field(DATA_LOCATION, VARINT, IS_EXTERNAL) in fields:
        entries = (_fields(each.content) for each in fields if each.number == EXTERNAL_DATA)
        where = {key.content.decode(): value.content.decode() for key, value in entries}
        fields = [x for x in fields if x.number not in (RAW_DATA, EXTERNAL_DATA, DATA_LOCATION)]
        fields.append(_Field(RAW_DATA, WITH_LENGTH, _weights(path, where)))
    return b"".join(each.encoded() for each in fields)


def _weights(path: Path, where: dict[str, str]) -> bytes:
    """The bytes that a tensor's `location`, `offset` and `length` point to."""
    name = where["location"]
    file = (path.parent / name).resolve()
    # Otherwise a downloaded model could copy any readable file into a bundle.
    if not any(map(file.is_relative_to, (path.parent.resolve(), path.resolve().parent))):
        raise _UnusableDataError(f"{name}, which lies outside its folder. Export it again")
    if not file.is_file():
        raise _UnusableDataError(f"{name}, which is missing. Copy that file to {path.parent}")
    start, size = int(where.get("offset", 0)), file.stat().st_size
    end = start + int(where["length"]) if "length" in where else size
    if not 0 <= start <= end <= size:
        raise _UnusableDataError(f"{name}, which is too short. Copy that file again")
    with file.open("rb") as data:
        data.seek(start)
        return data.read(end - start)


def _fields(message: bytes) -> Iterator[_Field]:
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        number, wire_type = divmod(_read_varint(stream), 8)
        if wire_type == VARINT:
            yield _Field(number, wire_type, _varint(_read_varint(stream)))
            continue
        size = _read_varint(stream) if wire_type == WITH_LENGTH else FIXED_BYTES[wire_type]
        if size > len(message) - stream.tell():
            raise ValueError("A field is cut short.")
        yield _Field(number, wire_type, stream.read(size))


def _read_varint(stream: io.BytesIO) -> int:
    """Seven bits a byte, lowest first. The eighth bit says that another byte follows."""
    value = 0
    for shift in range(0, 64, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("A number has over 64 bits.")


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
