"""Errors in the shape of AWS's JSON protocol: a `__type` and a `message`."""

from collections.abc import Mapping
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import Scope

from gaussianface.errors import GaussianFaceError
from gaussianface.monitoring.logs import request_id
from gaussianface.service.compatibility.messages import message_of

TARGET_HEADER, MEDIA_TYPE = "x-amz-target", "application/x-amz-json-1.1"
FIELDS = {"image_a": "SourceImage", "image_b": "TargetImage"}
# By our code. AWS's clients repeat a request after a 500, and not after these 400s.
BY_CODE = {
    "unauthorized": (400, "UnrecognizedClientException"),
    "forbidden": (400, "AccessDeniedException"),
    "liveness_unavailable": (400, "AccessDeniedException"),
    "invalid_request": (400, "InvalidParameterException"),
    "no_face": (400, "InvalidParameterException"),
    "fmr_unsupported": (400, "InvalidParameterException"),
    "unreadable_image": (400, "InvalidImageFormatException"),
    "too_large": (400, "ImageTooLargeException"),
    "not_found": (400, "UnknownOperationException"),
    "method_not_allowed": (400, "UnknownOperationException"),
    "busy": (500, "ThrottlingException"),
}
ONLY_OPERATION = "Of Rekognition, this service offers only CompareFaces, by POST to its root."


class NamedError(GaussianFaceError):
    """An error for which AWS has a name of its own. `code` is ours, for the log and the metrics."""

    def __init__(self, name: str, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(detail, field)
        self.name, self.code = name, code


def is_addressed(scope: Scope) -> bool:
    """Whether one of AWS's clients sent the request."""
    return TARGET_HEADER in Headers(scope=scope)


def reply(error: GaussianFaceError, headers: Mapping[str, str]) -> Response:
    status, name = BY_CODE.get(error.code, (500, "InternalServerError"))
    message = ONLY_OPERATION if name == "UnknownOperationException" else message_of(error, FIELDS)
    if isinstance(error, NamedError):
        name = error.name
    return response({"__type": name, "message": message}, status, headers)


def response(
    body: dict[str, Any], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Any reply, with the media type and the request id that AWS's clients look for."""
    return JSONResponse(
        body, status, {**(headers or {}), "x-amzn-RequestId": request_id.get() or ""}, MEDIA_TYPE
    )
