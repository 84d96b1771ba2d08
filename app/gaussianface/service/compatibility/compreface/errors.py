"""Errors in CompreFace's shape: a `message` and a numeric `code`."""

from collections.abc import Mapping

from fastapi import Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import Scope

from gaussianface.errors import GaussianFaceError, InvalidRequestError
from gaussianface.service.compatibility.messages import message_of

PREFIX, KEY_HEADER = "/api/v1", "x-api-key"
FIELDS = {
    "image": "file",
    "image_a": "source_image",
    "image_b": "target_image",
    "subject_id": "subject",
    "face_id": "image_id",
}
# By our code, CompreFace's status and code. Others keep our status, with its code 0: "undefined".
BY_CODE = {
    "no_face": (400, 28),
    "multiple_faces": (400, 31),
    "unreadable_image": (400, 21),
    "invalid_request": (400, 26),
    "poor_quality": (400, 26),
    "unlike_other_faces": (400, 26),
    "fmr_unsupported": (400, 26),
    "too_large": (400, 26),
    "unsupported_media_type": (400, 26),
    "internal": (500, 41),
    "busy": (503, 41),
    "unavailable": (503, 41),
}
BY_CODE_AND_FIELD = {
    ("not_found", "subject_id"): (404, 42),
    ("not_found", "face_id"): (404, 11),
    ("invalid_request", "file"): (400, 34),
    ("invalid_request", "source_image"): (400, 34),
    ("invalid_request", "target_image"): (400, 34),
}
MISSING_PARAMETER, SUBJECT_EXISTS = 33, 43


class NumberedError(InvalidRequestError):
    """An invalid request for which CompreFace has a code of its own."""

    def __init__(self, number: int, detail: str, field: str) -> None:
        super().__init__(detail, field)
        self.number = number


def is_addressed(scope: Scope) -> bool:
    """Whether the request's path is under CompreFace's prefix."""
    path = scope["path"] + "/"
    return any(path.startswith(f"{root}{PREFIX}/") for root in ("", scope.get("root_path", "")))


def reply(
    scope: Scope, error: GaussianFaceError, status: int, headers: Mapping[str, str]
) -> Response:
    """`status` is the one that our own routes give."""
    message = message_of(error, FIELDS)
    if isinstance(error, NumberedError):
        status, number = 400, error.number
    elif error.code == "unauthorized":
        status, number = (404, 10) if KEY_HEADER in Headers(scope=scope) else (400, 20)
    elif error.code in ("not_found", "method_not_allowed") and error.field is None:
        status, number, message = 404, 0, "CompreFace's API has no such path and method."
    else:
        general = BY_CODE.get(error.code, (status, 0))
        status, number = BY_CODE_AND_FIELD.get((error.code, error.field or ""), general)
    return JSONResponse({"message": message, "code": number}, status, headers)
