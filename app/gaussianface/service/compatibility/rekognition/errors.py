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
FIELDS = {
    "image_a": "SourceImage",
    "image_b": "TargetImage",
    "image": "Image",
    "subject_id": "ExternalImageId",
    "collection": "CollectionId",
    "collection_id": "CollectionId",
}
# By our code. AWS's clients repeat a request after a 500 or a throttling, and not after the rest.
BY_CODE = {
    "unauthorized": (400, "UnrecognizedClientException"),
    "forbidden": (400, "AccessDeniedException"),
    "liveness_unavailable": (400, "AccessDeniedException"),
    "consent_required": (400, "AccessDeniedException"),
    "already_exists": (400, "ResourceAlreadyExistsException"),
    "locked": (400, "ProvisionedThroughputExceededException"),
    "unreadable_image": (400, "InvalidImageFormatException"),
    "too_large": (400, "ImageTooLargeException"),
    "not_found": (400, "ResourceNotFoundException"),
    "method_not_allowed": (400, "UnknownOperationException"),
    "busy": (500, "ThrottlingException"),
}
OTHER_REFUSAL, OTHER_FAILURE = (400, "InvalidParameterException"), (500, "InternalServerError")
UNKNOWN_OPERATION = (
    "Of Rekognition, this service offers CompareFaces, DetectFaces, IndexFaces, "
    "SearchFacesByImage, ListFaces, DeleteFaces and the four operations on collections, by POST "
    "to its root."
)


class NamedError(GaussianFaceError):
    """An error for which AWS has a name of its own. `code` is ours, for the log and the metrics."""

    def __init__(self, name: str, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(detail, field)
        self.name, self.code = name, code


def is_addressed(scope: Scope) -> bool:
    """Whether one of AWS's clients sent the request."""
    return TARGET_HEADER in Headers(scope=scope)


def reply(
    scope: Scope, error: GaussianFaceError, our_status: int, headers: Mapping[str, str]
) -> Response:
    code = error.code if "route" in scope else "method_not_allowed"  # Any path but the root.
    status, name = BY_CODE.get(code, OTHER_REFUSAL if our_status < 500 else OTHER_FAILURE)
    message = (
        UNKNOWN_OPERATION if name == "UnknownOperationException" else message_of(error, FIELDS)
    )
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
