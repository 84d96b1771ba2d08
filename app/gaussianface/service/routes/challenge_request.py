"""Read the body and the options of `POST /v1/challenges`."""

from collections.abc import AsyncIterator, Set
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import Field, ValidationError, WithJsonSchema
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool

from gaussianface.challenges.flow.managing import AskedChallenge
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.imaging.decode import MAX_FILE_BYTES
from gaussianface.results.challenges import Kind, Purpose
from gaussianface.service.auth import AnyKey
from gaussianface.service.multipart import read_multipart
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Body, DetailFields, Notice
from gaussianface.service.routes.options import RATE_SCHEMA, InCollection
from gaussianface.service.state import ServiceDependency
from gaussianface.service.uploads import (
    BASE64_FIELD,
    BASE64_GROWTH,
    ENVELOPE_BYTES,
    UnsupportedMediaTypeError,
    body_chunks,
    from_base64,
    json_object,
    require_little_text,
    whole_body,
)

WEEK = 7 * 86_400
MOST_BYTES = MAX_FILE_BYTES + ENVELOPE_BYTES
PURPOSE_FIELDS = "subject_id, badge, reference, search and liveness_only"
LISTS = ("groups", "badges")  # A form has commas between their items.
DETAILS = {*DetailFields.model_fields, *LISTS}
ONLY_TO_ENROL = (*sorted(DETAILS), "expires_in", "consent_notice", "replace")


class ChallengeOptions(Body):
    """Each may be in the query string or in the body."""

    fmr: Annotated[float | None, WithJsonSchema(RATE_SCHEMA)] = Field(None, gt=0, lt=1)
    """The false-match rate of the whole challenge, as `1e-4`."""
    kind: Kind = "prompts"
    """`turn` is for a camera with no screen. It stops prints, but not a video."""
    expires_in: int | None = Field(None, ge=1, le=WEEK)
    """With `enrol`: how many seconds the link waits for its first frame."""
    return_to: str | None = Field(None, max_length=2000)
    """Where the page sends the person afterwards. Its origin must be allowed."""
    lang: str | None = Field(None, max_length=35, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$")
    """The page's language, as `de` or `pt-BR`. If the page lacks it, it follows the browser."""


class ChallengeQuery(ChallengeOptions, InCollection):
    if_uid: str | None = None
    """The subject's `uid`. If somebody else has the id by now, no challenge is made."""


class ChallengeRequest(ChallengeOptions, DetailFields):
    """Give exactly one of `subject_id`, `badge`, `reference`, `search` and `liveness_only`."""

    subject_id: str | None = None
    """The subject to verify, or with `enrol` to enrol."""
    badge: str | None = None
    """Verify whoever holds this badge."""
    search: bool = False
    liveness_only: bool = False
    """Check only that somebody is live. Anybody who is live passes."""
    enrol: bool = False
    groups: list[str] | None = None
    """With `enrol`: all the subject's groups."""
    badges: list[str] | None = None
    """With `enrol`: all the subject's badges."""
    consent_notice: Notice | None = None
    """With `enrol`: what the page asks the person to agree to. By default the collection's."""
    replace: bool = False
    """With `enrol` and an admin's key: drop the other faces. An unlike face makes a new person."""


async def wanted_challenge(
    request: Request,
    service: ServiceDependency,
    caller: AnyKey,
    query: Annotated[ChallengeQuery, Query()],
) -> AsyncIterator[AskedChallenge]:
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    budget, fields, reference = service.upload_budget, dict[str, Any](), None
    with budget.holding(caller.share(query.collection)) as upload:
        if media_type.lower() == b"multipart/form-data":
            async with budget.receiving(upload):
                chunks = body_chunks(request, MOST_BYTES, budget, upload)
                boundary = parameters.get(b"boundary", b"")
                parts = await read_multipart(chunks, boundary, {"reference": 1}, with_text=True)
            if "reference" in parts:
                reference = bytes(parts.pop("reference")[0])
            fields = {name: _text(name, part) for name, (part,) in parts.items()}
            for name in fields.keys() & LISTS:
                fields[name] = [each.strip() for each in fields[name].split(",")]
        elif text := await whole_body(request, MOST_BYTES * BASE64_GROWTH, budget, upload):
            if media_type.lower() != b"application/json":
                raise UnsupportedMediaTypeError("Send application/json or multipart/form-data.")
            fields = await run_in_threadpool(json_object, text)
            if fields.get("reference") is not None:
                encoded = fields.pop("reference")
                reference = await run_in_threadpool(from_base64, "reference", encoded)
            require_little_text(fields)
        for name in request.query_params.keys() - {"collection", "if_uid"}:  # The context's.
            if name in fields:
                raise InvalidRequestError("Give this option only once.", name)
            fields[name] = getattr(query, name)
        yield _wanted(fields, reference)


def described() -> dict[str, Any]:
    """The route's arguments that describe the body in OpenAPI."""

    def body(**reference: str) -> dict[str, Any]:
        schema = ChallengeRequest.model_json_schema()
        schema["properties"]["reference"] = {"type": "string", **reference}
        return {"schema": schema}

    content = {
        "application/json": body(description=BASE64_FIELD),
        "multipart/form-data": body(format="binary", description="A photo to compare with."),
    }
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "responses": documented(403, 409, 413, 415, 429),
    }


def _text(name: str, part: bytearray) -> str:
    try:
        return part.decode()
    except UnicodeError:
        raise InvalidRequestError("Send text in UTF-8. Only reference is a file.", name) from None


def _wanted(fields: dict[str, Any], reference: bytes | None) -> AskedChallenge:
    try:
        asked = ChallengeRequest.model_validate(
            {n: fields[n] for n in fields.keys() - {"reference"}}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidRequestError(f"{first['msg']}.", str(first["loc"][0])) from None
    for name in ONLY_TO_ENROL:
        if not asked.enrol and getattr(asked, name):
            raise InvalidRequestError("This goes only with enrol.", name)
    details: Any = asked.model_dump(include=DETAILS, exclude_none=True)
    return AskedChallenge(
        purpose=_purpose(asked, reference, fields.keys()),
        subject_id=None if asked.subject_id is None else clean_id(asked.subject_id),
        reference=reference,
        badge=None if asked.badge is None else clean_id(asked.badge, "badge"),
        details=details,
        **asked.model_dump(include={*ChallengeOptions.model_fields, "consent_notice", "replace"}),
    )


def _purpose(asked: ChallengeRequest, reference: bytes | None, sent: Set[str]) -> Purpose:
    """A login that lost its user's id must not become a check that any live person passes."""
    given: dict[Purpose, bool] = {
        "enrol" if asked.enrol else "verify": (asked.subject_id, asked.badge) != (None, None),
        "compare": reference is not None,
        "search": asked.search,
        "liveness": asked.liveness_only,
    }
    if asked.enrol and asked.subject_id is None:
        raise InvalidRequestError("Name the subject to enrol.", "subject_id")
    purposes = [purpose for purpose in given if given[purpose]]
    if len(purposes) > 1 or None not in (asked.subject_id, asked.badge):
        raise InvalidRequestError(f"Give only one of {PURPOSE_FIELDS}.")
    for name in ("subject_id", "badge", "reference"):
        if name in sent and purposes in ([], ["liveness"]):
            raise InvalidRequestError("Give a value, or leave this out.", name)
    if not purposes:
        raise InvalidRequestError(
            f"Give one of {PURPOSE_FIELDS}. With liveness_only, anybody who is live passes."
        )
    return purposes[0]
