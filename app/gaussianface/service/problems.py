"""Every failure as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from gaussianface.errors import GaussianFaceError, InvalidRequestError

MEDIA_TYPE = "application/problem+json"
CODES = {
    401: ("unauthorized",),
    403: ("forbidden",),
    404: ("not_found",),
    405: ("method_not_allowed",),
    413: ("too_large",),
    415: ("unsupported_media_type",),
    422: ("invalid_request", "no_face", "multiple_faces", "unreadable_image", "fmr_unsupported"),
    500: ("internal",),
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


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(GaussianFaceError)
    async def ours(request: Request, error: GaussianFaceError) -> JSONResponse:
        headers = {"WWW-Authenticate": "Bearer"} if error.code == "unauthorized" else None
        status = STATUS_OF_CODE.get(error.code, 500)
        return _problem(
            status, error.code, error.detail, headers, field=error.field, **error.extras()
        )

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return await ours(request, InvalidRequestError(f"{first['msg']}.", str(first["loc"][-1])))

    @app.exception_handler(HTTPException)
    async def routing(request: Request, error: HTTPException) -> JSONResponse:
        status = error.status_code if error.status_code in CODES else 422
        detail = f"{error.detail}. /openapi.json lists the routes and their methods."
        return _problem(status, CODES[status][0], detail, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        return _problem(500, "internal", "The service failed. Treat this as no match, and retry.")


def _problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: Any
) -> JSONResponse:
    title = HTTPStatus(status).phrase
    problem = Problem(title=title, status=status, code=code, detail=detail, **more)
    return JSONResponse(problem.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)
