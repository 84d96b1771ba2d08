"""Read a CompareFaces request: who signed it, and the images and options in its body."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from fastapi import Request
from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.service.auth import LOCAL
from gaussianface.service.compatibility.rekognition.errors import NamedError
from gaussianface.service.compatibility.rekognition.signature import Signature
from gaussianface.service.context import Context, open_context
from gaussianface.service.state import Service
from gaussianface.service.uploads import (
    BASE64_GROWTH,
    ENVELOPE_BYTES,
    from_base64,
    json_object,
    whole_body,
)

MOST_IMAGE_BYTES = 5 * 2**20  # Rekognition's limit.
TOO_LARGE = "CompareFaces takes images of up to 5 MB."
UNKNOWN_CALLERS = "unverified"  # They share one key's part of the upload budget.


class Image(BaseModel):
    Bytes: str | None = None
    S3Object: object = None

    def decoded(self, field: str) -> bytes:
        if self.S3Object is not None:
            detail = "This service reads nothing from S3. Send the image in Bytes."
            raise NamedError("InvalidS3ObjectException", "invalid_request", detail, field)
        if len(image := from_base64(field, self.Bytes)) > MOST_IMAGE_BYTES:
            raise TooLargeError(TOO_LARGE, field)
        return image


class Options(BaseModel):
    SimilarityThreshold: float = Field(default=80, ge=0, le=100)
    QualityFilter: Literal["NONE", "AUTO", "LOW", "MEDIUM", "HIGH"] = "NONE"


class Images(BaseModel):
    SourceImage: Image
    TargetImage: Image


@asynccontextmanager
async def signed_body(
    request: Request, service: Service
) -> AsyncIterator[tuple[Context, bytearray]]:
    """The caller and the body that they signed, which the upload budget counts meanwhile.

    Only a named key's hash is stored, and a signature cannot be checked with that. So a named key
    comes as the session token too. Any other caller is unknown until the whole body is here.
    """
    authenticator, budget = service.authenticator, service.upload_budget
    token, secrets = request.headers.get("x-amz-security-token"), authenticator.configured_secrets()
    caller = None
    if token or not secrets:
        caller = await authenticator.admit(request, token or "", "as the session token, or none")
        service.pool.queue.require_room(caller.name)
    keyless = caller == LOCAL  # Then there is no secret that could be right or wrong.
    signature = None if keyless and "authorization" not in request.headers else Signature(request)
    with budget.holding(caller.name if caller else UNKNOWN_CALLERS) as upload:
        try:
            limit = 2 * MOST_IMAGE_BYTES * BASE64_GROWTH + ENVELOPE_BYTES
            body = await whole_body(request, limit, budget, upload)
        except TooLargeError:
            raise TooLargeError(TOO_LARGE) from None
        secret = ""
        if signature and not keyless:
            candidates = [token] if token else secrets
            secret = await run_in_threadpool(signature.secret_among, candidates, body)
        caller = caller or await authenticator.admit(request, secret)
        yield await open_context(request, service, caller), body


def parse_body(body: bytearray) -> tuple[bytes, bytes, Options]:
    """The source image, the target image and the options."""
    fields = json_object(body)
    try:
        images, options = Images.model_validate(fields), Options.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidRequestError(f"{first['msg']}.", str(first["loc"][0])) from None
    return images.SourceImage.decoded("image_a"), images.TargetImage.decoded("image_b"), options
