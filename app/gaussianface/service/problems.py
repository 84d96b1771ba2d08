"""Every failure as an RFC 9457 problem, or in the shape that another product's client expects."""

import traceback
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.types import Scope

from gaussianface.errors import GaussianFaceError, InvalidRequestError
from gaussianface.service import scim_errors
from gaussianface.service.compatibility.compreface import errors as compreface
from gaussianface.service.compatibility.rekognition import errors as rekognition

MEDIA_TYPE = "application/problem+json"
CODES = {
    401: ("unauthorized",),
    403: ("forbidden", "inactive"),
    404: ("not_found",),
    405: ("method_not_allowed",),
    409: (
        "model_mismatch",
        "unlike_other_faces",
        "liveness_unavailable",
        "already_exists",
        "conflict",
        "limit_reached",
    ),
    413: ("too_large",),
    415: ("unsupported_media_type",),
    422: (
        "invalid_request",
        "no_face",
        "multiple_faces",
        "poor_quality",
        "unreadable_image",
        "fmr_unsupported",
        "consent_required",
    ),
    429: ("locked",),
    500: ("internal",),
    503: ("busy", "unavailable"),
}
STATUS_OF_CODE = {code: status for status, codes in CODES.items() for code in codes}


class Problem(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable; programs should branch on this."""
    detail: str
    """What went wrong and what to do, for people."""
    field: str | None = None
    """The input to blame, if one is."""
    min_fmr: float | None = None
    """With `fmr_unsupported`: the lowest rate that works."""


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """OpenAPI responses for these statuses."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        status: {"description": ", ".join(f"`{c}`" for c in CODES[status]), "content": content}
        for status in statuses
    }


def problem_of(
    scope: Scope, error: GaussianFaceError, headers: Mapping[str, str] | None = None
) -> Response:
    code = error.code if error.code in STATUS_OF_CODE else "internal"
    status, scope["problem_code"] = STATUS_OF_CODE[code], code
    retry = {"Retry-After": str(error.retry_after)} if error.retry_after else {}
    # The error and the frames that hold the photos refer to each other; this frees them now.
    traceback.clear_frames(error.__traceback__)
    if compreface.is_addressed(scope):
        return compreface.reply(scope, error, status, retry)
    if rekognition.is_addressed(scope):
        return rekognition.reply(scope, error, status, retry)
    headers = {**(headers or {}), **retry}
    if code == "unauthorized":
        headers["WWW-Authenticate"] = "Bearer"
    if scim_errors.is_addressed(scope):
        return scim_errors.reply(error, status, headers)
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=code,
        detail=error.detail,
        field=error.field,
        min_fmr=error.extras().get("min_fmr"),
    )
    return JSONResponse(problem.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(GaussianFaceError)
    async def ours(request: Request, error: GaussianFaceError) -> Response:
        return problem_of(request.scope, error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return await ours(request, InvalidRequestError(f"{first['msg']}.", str(first["loc"][-1])))

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> Response:
        problem = GaussianFaceError(
            f"{error.detail}. /openapi.json lists the routes and their methods."
        )
        problem.code = CODES.get(error.status_code, CODES[422])[0]
        headers = {"Allow": _allowed(request)} if error.status_code == 405 else None
        return problem_of(request.scope, problem, headers)


def _allowed(request: Request) -> str:
    """Starlette would name the methods of the first route with this path only."""
    path = getattr(request.scope.get("route"), "path", None)
    return ", ".join(request.app.openapi()["paths"].get(path, ["get"])).upper()
