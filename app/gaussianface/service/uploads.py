"""The images of a request, from multipart files or base64 in JSON. Nothing touches the disk."""

import base64
import json
from collections.abc import AsyncIterator
from typing import Any

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from gaussianface.errors import (
    GaussianFaceError,
    InvalidRequestError,
    TooLargeError,
    UnreadableImageError,
)
from gaussianface.imaging.decode import FILE_TOO_LARGE, MAX_FILE_BYTES

OPTIONS = ("method", "fmr", "faces")
ENVELOPE_BYTES = 2**16
BASE64_GROWTH = 1.45  # Four thirds, and room for escaped line breaks.
MOST_PARTS = 32


class UnsupportedMediaTypeError(GaussianFaceError):
    code = "unsupported_media_type"


class Images:
    """A dependency that gives the bytes of the named fields, in order."""

    def __init__(self, *fields: str) -> None:
        self.fields = fields

    async def __call__(self, request: Request) -> list[bytes]:
        media_type, parameters = parse_options_header(request.headers.get("content-type"))
        limit = len(self.fields) * MAX_FILE_BYTES + ENVELOPE_BYTES
        if media_type.lower() == b"multipart/form-data":
            parts = await _read_multipart(_body(request, limit), parameters.get(b"boundary", b""))
            return self._pick(parts)
        if media_type.lower() == b"application/json":
            chunks = [chunk async for chunk in _body(request, limit * BASE64_GROWTH)]
            return await run_in_threadpool(self._from_json, chunks)
        raise UnsupportedMediaTypeError(
            f"Send {' and '.join(self.fields)} as multipart/form-data files, "
            "or as base64 strings in application/json."
        )

    def openapi(self) -> dict[str, Any]:
        def body(**field: str) -> dict[str, Any]:
            properties = {name: {"type": "string", **field} for name in self.fields}
            return {"schema": {"type": "object", "required": self.fields, "properties": properties}}

        content = {
            "multipart/form-data": body(format="binary", description="An image file."),
            "application/json": body(description="An image file in base64, or as a data: URL."),
        }
        return {"requestBody": {"required": True, "content": content}}

    def _from_json(self, chunks: list[bytes]) -> list[bytes]:
        try:
            body = json.loads(b"".join(chunks))
        except (ValueError, RecursionError) as error:
            raise InvalidRequestError("The body is not valid JSON.") from error
        if not isinstance(body, dict):
            raise InvalidRequestError("The body must be a JSON object.")
        return [_from_base64(*each) for each in zip(self.fields, self._pick(body), strict=True)]

    def _pick(self, body: dict[str, Any]) -> list[Any]:
        for option in OPTIONS:
            if option in body:  # Ignoring it would answer at a rate that was not asked for.
                raise InvalidRequestError("Options go in the query string, not the body.", option)
        for field in self.fields:
            if field not in body:
                raise InvalidRequestError(f"The field {field} is missing.", field)
        return [body[field] for field in self.fields]


async def _body(request: Request, limit: float) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(FILE_TOO_LARGE)
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise TooLargeError(FILE_TOO_LARGE)
            yield chunk
    except ClientDisconnect as error:
        raise InvalidRequestError("The body was cut off.") from error


def _from_base64(field: str, text: object) -> bytes:
    if not isinstance(text, str):
        raise InvalidRequestError("Send the image as a base64 string.", field)
    encoded = text.partition(",")[2] if text.startswith("data:") else text
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError as error:
        detail = "This is not base64. Send the file's own bytes; URLs and paths are never read."
        raise UnreadableImageError(detail, field) from error


class _Parts:
    """Collects parts as they stream in. Starlette's own parser would spool photos to disk."""

    def __init__(self) -> None:
        self.by_name: dict[str, bytearray] = {}
        self.complete = False
        self._header, self._value, self._name = b"", b"", ""

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._name = parse_options_header(self._value)[1].get(b"name", b"").decode("latin-1")
        self._header = self._value = b""

    def on_headers_finished(self) -> None:
        if self._name in self.by_name or len(self.by_name) >= MOST_PARTS:
            raise InvalidRequestError("Send each of the route's fields once.", self._name)
        self.by_name[self._name] = bytearray()

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self.by_name[self._name] += data[start:end]
        if len(self.by_name[self._name]) > MAX_FILE_BYTES:
            raise TooLargeError(FILE_TOO_LARGE, self._name)

    def on_end(self) -> None:
        self.complete = True


async def _read_multipart(chunks: AsyncIterator[bytes], boundary: bytes) -> dict[str, bytearray]:
    parts = _Parts()
    callbacks: Any = {name: getattr(parts, name) for name in dir(parts) if name.startswith("on_")}
    try:
        parser = MultipartParser(boundary, callbacks)
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        parts.complete = False
    if not parts.complete:
        raise InvalidRequestError("The multipart body is malformed or cut off.")
    return parts.by_name
