"""Errors in SCIM's shape, as RFC 7644 gives it in section 3.12."""

from collections.abc import Mapping

from fastapi import Response
from fastapi.responses import JSONResponse
from scim2_models import Error
from starlette.types import Scope

from gaussianface.errors import GaussianFaceError

PREFIX, MEDIA_TYPE = "/scim/v2", "application/scim+json"
ATTRIBUTES = {"subject_id": "userName", "external_id": "externalId", "email": "emails"}
# By our code, SCIM's status and `scimType`. Other codes keep our status, and have no type.
BY_CODE = {"invalid_request": (400, "invalidValue"), "already_exists": (409, "uniqueness")}


def is_addressed(scope: Scope) -> bool:
    path = scope["path"] + "/"
    return any(path.startswith(f"{root}{PREFIX}/") for root in ("", scope.get("root_path", "")))


def reply(error: GaussianFaceError, status: int, headers: Mapping[str, str]) -> Response:
    """`status` is the one that our own routes give."""
    status, scim_type = BY_CODE.get(error.code, (status, None))
    field = ATTRIBUTES.get(error.field or "", error.field)
    detail = f"{field}: {error.detail}" if field else error.detail
    return response(Error(status=status, scim_type=scim_type, detail=detail), headers)


def response(error: Error, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse(error.model_dump(), error.status or 400, headers, MEDIA_TYPE)
