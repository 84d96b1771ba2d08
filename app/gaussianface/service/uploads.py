"""Read a request's images into memory: multipart files, base64 in JSON, or the raw body."""

import base64
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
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
    blaming,
)
from gaussianface.ids import LONGEST_ID
from gaussianface.imaging.decode import FILE_TOO_LARGE, MAX_FILE_BYTES
from gaussianface.results.liveness import MAX_FRAMES
from gaussianface.service.auth import AnyKey
from gaussianface.service.multipart import TOO_MUCH_TEXT, read_multipart
from gaussianface.service.problems import documented
from gaussianface.service.request_checks import MOST_TEXT_BYTES
from gaussianface.service.state import Service, ServiceDependency
from gaussianface.service.upload_budget import Upload, UploadBudget
from gaussianface.workers.fair_queue import Share

OPTIONS = (
    "method",
    "fmr",
    "faces",
    "faces_a",
    "faces_b",
    "explain",
    "liveness",
    "valid_from",
    "valid_until",
    "collection",
    "groups",
    "consent",
    "consent_method",
    "consent_notice",
    "consent_given_at",
)
RAW_MEDIA_TYPES = (b"image/", b"application/octet-stream")
ENVELOPE_BYTES = 2**16  # Room for the parts' headers, or the JSON around the images.
BASE64_GROWTH = 1.45  # Four thirds, and room for escaped line breaks.
BASE64_FIELD = "An image file in base64, or as a data: URL."
BODY_TOO_LARGE = f"{FILE_TOO_LARGE} The frames of one try count as one file."
MAX_JSON_VALUES = 1000
DATA_URL = re.compile(r"\s*+data:", re.IGNORECASE)
TO_STANDARD_BASE64 = str.maketrans("-_", "+/", " \t\r\n")


class UnsupportedMediaTypeError(GaussianFaceError):
    code = "unsupported_media_type"


class Images:
    """A dependency that gives the bytes of the named fields, in order.

    A single field may hold up to `most` images. They share the size limit of one file.
    """

    def __init__(self, *fields: str, most: int = 1, most_bytes: int = MAX_FILE_BYTES) -> None:
        self.fields, self._most, self._most_bytes = fields, most, most_bytes

    async def __call__(
        self, request: Request, service: ServiceDependency, caller: AnyKey
    ) -> AsyncIterator[list[bytes]]:
        share = caller.share(request.query_params.get("collection"))
        async with self.held(request, service, share) as images:
            yield images

    @asynccontextmanager
    async def held(
        self, request: Request, service: Service, share: Share
    ) -> AsyncIterator[list[bytes]]:
        """The images, which count in the upload budget until the block ends."""
        # Before the body is read, so that refusing costs little.
        service.pool.queue.require_room(share)
        with service.upload_budget.holding(share) as upload:
            try:
                images = await self._read(request, service.upload_budget, upload)
            except TooLargeError as error:
                if self._most_bytes < MAX_FILE_BYTES:
                    error.detail = f"This route takes at most {self._most_bytes // 2**20} MB."
                raise
            yield images

    async def _read(self, request: Request, budget: UploadBudget, upload: Upload) -> list[bytes]:
        media_type, parameters = parse_options_header(request.headers.get("content-type"))
        media_type = media_type.lower()
        limit = len(self.fields) * self._most_bytes + ENVELOPE_BYTES
        if media_type == b"multipart/form-data":
            async with budget.receiving(upload):
                chunks = body_chunks(request, limit, budget, upload)
                files = dict.fromkeys(self.fields, self._most)
                parts = await read_multipart(chunks, parameters.get(b"boundary", b""), files)
                return [image for images in self._pick(parts) for image in images]
        if media_type == b"application/json":
            text = await whole_body(request, limit * BASE64_GROWTH, budget, upload)
            return await run_in_threadpool(self._from_json, text)
        if len(self.fields) == 1 and media_type.startswith(RAW_MEDIA_TYPES):
            with blaming(self.fields[0]):
                return [bytes(await whole_body(request, self._most_bytes, budget, upload))]
        raw = ", as the whole body with the type image/* or application/octet-stream,"
        raise UnsupportedMediaTypeError(
            f"Send {' and '.join(self.fields)} as multipart/form-data"
            f"{raw if len(self.fields) == 1 else ''} or as base64 in application/json."
        )

    def described(self, *statuses: int, reply: dict[str, Any] | None = None) -> dict[str, Any]:
        """A route's OpenAPI arguments: this body, the error `statuses`, and a non-JSON `reply`."""

        def body(field: dict[str, Any]) -> dict[str, Any]:
            properties = dict.fromkeys(self.fields, field)
            return {"schema": {"type": "object", "required": self.fields, "properties": properties}}

        file: dict[str, Any] = {
            "type": "string",
            "format": "binary",
            "description": "An image file.",
        }
        text: dict[str, Any] = {"type": "string", "description": BASE64_FIELD}
        if self._most > 1:
            # JSON may also hold a bare string, but generators cannot make a field of two types.
            frames = {"type": "array", "minItems": 1, "maxItems": self._most}
            frames["description"] = f"One photo, or up to {self._most} frames of one try."
            file, text = frames | {"items": file}, frames | {"items": text}
        content = {"multipart/form-data": body(file), "application/json": body(text)}
        if len(self.fields) == 1:
            for media_type in ("application/octet-stream", "image/*"):
                content[media_type] = {"schema": {"type": "string", "format": "binary"}}
        other = {200: {"content": reply}} if reply else {}
        return {
            "openapi_extra": {"requestBody": {"required": True, "content": content}},
            "responses": {**documented(413, 415, 422, *statuses), **other},
        }

    def _from_json(self, text: bytearray) -> list[bytes]:
        values = self._pick(json_object(text))
        if self._most == 1 or not isinstance(frames := values[0], list):
            return [from_base64(*each) for each in zip(self.fields, values, strict=True)]
        if not 1 <= len(frames) <= self._most:
            raise InvalidRequestError(f"Send from 1 to {self._most} frames.", self.fields[0])
        return [from_base64(self.fields[0], frame) for frame in frames]

    def _pick(self, body: dict[str, Any]) -> list[Any]:
        """The values of this route's fields, in order."""
        for option in OPTIONS:
            if option in body:  # Ignoring it would answer more laxly than was asked.
                raise InvalidRequestError("Options go in the query string, not the body.", option)
        for field in self.fields:
            if field not in body:
                raise InvalidRequestError(f"The field {field} is missing.", field)
        return [body[field] for field in self.fields]


ONE, TWO = Images("image"), Images("image_a", "image_b")
FRAMES = Images("image", most=MAX_FRAMES)
UpToFiveImages = Annotated[list[bytes], Depends(FRAMES)]
OneImage = Annotated[list[bytes], Depends(ONE)]
TwoImages = Annotated[list[bytes], Depends(TWO)]


async def body_chunks(
    request: Request, limit: float, budget: UploadBudget, upload: Upload
) -> AsyncIterator[bytes]:
    """The body as it arrives, counted in the budget. More than `limit` bytes are refused."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLargeError(BODY_TOO_LARGE)
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise TooLargeError(BODY_TOO_LARGE)
            budget.grow(upload, len(chunk))
            yield chunk
    except ClientDisconnect as error:
        raise InvalidRequestError("The body was cut off.") from error


async def whole_body(
    request: Request, limit: float, budget: UploadBudget, upload: Upload
) -> bytearray:
    """All of `body_chunks`, within the time that an upload may take."""
    body = bytearray()
    async with budget.receiving(upload):
        async for chunk in body_chunks(request, limit, budget, upload):
            body += chunk
    return body


def json_object(text: bytearray) -> dict[str, Any]:
    """Parse a body that holds images in base64, and empty `text` to free its memory."""
    # Megabytes of tiny values would take gigabytes as Python objects.
    if sum(map(text.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
        raise InvalidRequestError("Send a JSON object with the images as base64 strings.")
    try:
        body = json.loads(text)
        text.clear()
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError("The body is not valid JSON.") from error
    if not isinstance(body, dict):
        raise InvalidRequestError("The body must be a JSON object.")
    return body


def require_little_text(fields: dict[str, Any]) -> None:
    """Refuse the fields of a `json_object`, without its images, if they hold too much to check."""
    length = 0
    for name, value in fields.items():
        pending = [name, value]
        while pending:
            match pending.pop():
                case str(text):
                    length += len(text)
                case list(items):
                    pending += items
                case dict(members):
                    pending += [*members, *members.values()]
        if length > MOST_TEXT_BYTES:
            raise TooLargeError(TOO_MUCH_TEXT, name[:LONGEST_ID])


def from_base64(field: str, text: object) -> bytes:
    """Decode standard or URL-safe base64, padded or not, bare or as a `data:` URL."""
    if not isinstance(text, str):
        raise InvalidRequestError("Send the image as a base64 string.", field)
    if DATA_URL.match(text):
        text = text.partition(",")[2]
    try:
        if not text.isascii():  # Translating other text takes seconds.
            raise ValueError
        encoded = text.translate(TO_STANDARD_BASE64)
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError as error:
        detail = "This is not base64. Send the file's own bytes; URLs and paths are never read."
        raise UnreadableImageError(detail, field) from error
