"""Send a worker's reply through its pipe, in a format that cannot carry code.

Workers run decoders on untrusted files, so the service never unpickles what they send. A reply
is one part of JSON, then the raw bytes of each array or file in it. The service checks the value
against the return annotation of the function that it asked for, which also restores its types.

A job may return JSON's own types, bytes, numeric arrays, pydantic models, dataclasses, and lists,
tuples and dicts of them. Jobs go the other way as pickles, since a worker trusts the service.
"""

import dataclasses
import json
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import IO, Any, NamedTuple, get_type_hints

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from gaussianface import errors
from gaussianface.errors import GaussianFaceError
from gaussianface.workers.jobs import JobReply

LENGTHS = struct.Struct("<II")  # In bytes: of the JSON, and of the raw part that follows it.
MAX_REPLY_BYTES = 2**27  # The largest real reply, the features as JSON, is a tenth of this.
RAW = "$raw"  # The key of a JSON object that stands for a slice of the raw part.
ERROR_CLASSES = {
    kind.code: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, GaussianFaceError)
}


class _ErrorFields(NamedTuple):
    code: str
    detail: str
    field: str | None
    extras: dict[str, float]


_ENVELOPE = TypeAdapter(tuple[Any, _ErrorFields | None, dict[str, float]])


def write_reply(pipe: IO[bytes], reply: JobReply) -> None:
    """Send one reply, from a worker."""
    raw = bytearray()

    def as_json(value: Any) -> Any:
        if isinstance(value, BaseModel):
            return value.model_dump()
        if dataclasses.is_dataclass(value):
            return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
        if isinstance(value, np.generic):
            return value.item()
        start, is_array = len(raw), isinstance(value, np.ndarray)
        raw.extend(value.tobytes() if is_array else memoryview(value))
        layout = {"dtype": value.dtype.str, "shape": value.shape} if is_array else {}
        return {RAW: (start, len(raw)), **layout}

    value, error, seconds = reply
    fields = _ErrorFields(error.code, error.detail, error.field, error.extras()) if error else None
    text = json.dumps([value, fields, seconds], default=as_json).encode()
    pipe.writelines([LENGTHS.pack(len(text), len(raw)), text, raw])
    pipe.flush()


def read_reply(pipe: IO[bytes], function: Callable[..., Any] | None = None) -> JobReply:
    """In the service, receive a worker's reply to a call of `function`.

    Without `function`, this reads the empty reply by which a new worker says that it is ready.

    Raises `EOFError` if the worker is gone, and another exception if the reply is malformed.
    """
    lengths = LENGTHS.unpack(_read_exactly(pipe, LENGTHS.size))
    if sum(lengths) > MAX_REPLY_BYTES:
        raise ValueError("The reply is too long.")
    text, raw = (_read_exactly(pipe, length) for length in lengths)

    def from_json(value: dict[str, Any]) -> Any:
        if RAW not in value:
            return value
        content = raw[slice(*value[RAW])]
        if "dtype" not in value:
            return content
        if (dtype := np.dtype(value["dtype"])).kind not in "biuf":
            raise ValueError("The array is not numeric.")
        return np.frombuffer(content, dtype).reshape(value["shape"]).copy()

    value, error, seconds = _ENVELOPE.validate_python(json.loads(text, object_hook=from_json))
    if error:
        return JobReply(None, _error_from(error), seconds)
    (value,) = _result_type(function).validate_python([value]) if function else [None]
    return JobReply(value, None, seconds)


@lru_cache
def _result_type(function: Callable[..., Any]) -> TypeAdapter[Any]:
    # Wrapped in a tuple, because pydantic refuses `config` for a type that has its own.
    wrapped: Any = tuple.__class_getitem__(get_type_hints(function)["return"])
    return TypeAdapter(wrapped, config=ConfigDict(arbitrary_types_allowed=True))


def _error_from(fields: _ErrorFields) -> GaussianFaceError:
    kind = ERROR_CLASSES.get(fields.code, GaussianFaceError)
    error = kind.__new__(kind)  # Subclasses' constructors take other arguments.
    vars(error).update(fields.extras)
    GaussianFaceError.__init__(error, fields.detail, fields.field)
    return error


def _read_exactly(pipe: IO[bytes], length: int) -> bytes:
    if len(content := pipe.read(length)) < length:
        raise EOFError
    return content
