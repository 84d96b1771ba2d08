"""The images of a request, from multipart files or base64 in JSON. Nothing touches the disk."""

import base64
import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Request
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
from gaussianface.service.multipart import read_multipart
from gaussianface.service.problems import documented
from gaussianface.service.state import ServiceDependency
from gaussianface.service.upload_budget import Upload, UploadBudget

OPTIONS = ("method", "fmr", "faces", "explain")
ENVELOPE_BYTES = 2**16
BASE64_GROWTH = 1.45  # Four thirds, and room for escaped line breaks.
MOST_JSON_VALUES = 1000
WHITE_SPACE = dict.fromkeys(map(ord, " \t\r\n"))


class UnsupportedMediaTypeError(GaussianFaceError):
    code = "unsupported_media_type"


class Images:
    """A dependency that gives the bytes of the named fields, in order."""

    def __init__(self, *fields: str) -> None:
        self.fields = fields

    async def __call__(
        self, request: Request, service: ServiceDependency
    ) -> AsyncIterator[list[bytes]]:
        service.pool.require_room()  # Before the body is read, so that refusing costs little.
        with service.upload_budget.holding() as upload:
            yield await self._read(request, service.upload_budget, upload)

    async def _read(
        self, request: Request, upload_budget: UploadBudget, upload: Upload
    ) -> list[bytes]:
        media_type, parameters = parse_options_header(request.headers.get("content-type"))
        limit = len(self.fields) * MAX_FILE_BYTES + ENVELOPE_BYTES
        count = partial(upload_budget.grow, upload)
        if media_type.lower() == b"multipart/form-data":
            async with upload_budget.receiving(upload):
                boundary = parameters.get(b"boundary", b"")
                return self._pick(await read_multipart(_body(request, limit, count), boundary))
        if media_type.lower() == b"application/json":
            text = bytearray()
            async with upload_budget.receiving(upload):
                async for chunk in _body(request, limit * BASE64_GROWTH, count):
                    text += chunk
            return await run_in_threadpool(self._from_json, text)
        raise UnsupportedMediaTypeError(
            f"Send {' and '.join(self.fields)} as multipart/form-data files, "
            "or as base64 strings in application/json."
        )

    def described(self, *statuses: int, reply: dict[str, Any] | None = None) -> dict[str, Any]:
        """For OpenAPI: this body, its errors, and any reply that is not JSON."""

        def body(**field: str) -> dict[str, Any]:
            properties = {name: {"type": "string", **field} for name in self.fields}
            return {"schema": {"type": "object", "required": self.fields, "properties": properties}}

        content = {
            "multipart/form-data": body(format="binary", description="An image file."),
            "application/json": body(description="An image file in base64, or as a data: URL."),
        }
        other = {200: {"content": reply}} if reply else {}
        return {
            "openapi_extra": {"requestBody": {"required": True, "content": content}},
            "responses": {**documented(413, 415, 422, *statuses), **other},
        }

    def _from_json(self, text: bytearray) -> list[bytes]:
        # Megabytes of tiny values would take gigabytes as Python objects.
        if sum(map(text.count, (b",", b"[", b"{"))) > MOST_JSON_VALUES:
            raise InvalidRequestError("Send a JSON object with the images as base64 strings.")
        try:
            body = json.loads(text)
            text.clear()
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


ONE, TWO = Images("image"), Images("image_a", "image_b")
OneImage = Annotated[list[bytes], Depends(ONE)]
TwoImages = Annotated[list[bytes], Depends(TWO)]


async def _body(
    request: Request, limit: float, count: Callable[[int], None]
) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(FILE_TOO_LARGE)
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise TooLargeError(FILE_TOO_LARGE)
            count(len(chunk))
            yield chunk
    except ClientDisconnect as error:
        raise InvalidRequestError("The body was cut off.") from error


def _from_base64(field: str, text: object) -> bytes:
    if not isinstance(text, str):
        raise InvalidRequestError("Send the image as a base64 string.", field)
    encoded = text.partition(",")[2] if text.startswith("data:") else text
    try:
        return base64.b64decode(encoded.translate(WHITE_SPACE), validate=True)
    except ValueError as error:
        detail = "This is not base64. Send the file's own bytes; URLs and paths are never read."
        raise UnreadableImageError(detail, field) from error
