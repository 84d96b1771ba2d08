"""The parts of a CompreFace request: its key, its options and its images."""

import re
from contextlib import AbstractAsyncContextManager
from typing import Annotated

from fastapi import Depends, Request
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.pipeline.selection import Selection
from gaussianface.service.auth import require_admin, require_enroller
from gaussianface.service.compatibility.compreface.errors import KEY_HEADER
from gaussianface.service.compatibility.scales import least_confidence
from gaussianface.service.context import Context, open_context
from gaussianface.service.state import ServiceDependency
from gaussianface.service.uploads import Images

LARGEST_INTEGER = 2**31 - 1  # As in CompreFace. The product of two still fits a database's.
OUR_OPTIONS = ("fmr", "liveness")


class Options(BaseModel):
    """The query string of any route. Clients send the same options to several of them."""

    limit: int = Field(default=0, ge=0, le=LARGEST_INTEGER)
    det_prob_threshold: float = Field(default=0, ge=0, le=1)
    face_plugins: str = ""
    status: bool = False
    prediction_count: int = Field(default=1, ge=-1)  # A search names one subject at most.
    detect_faces: bool = True  # A face must be detected to be aligned, whatever this says.
    subject: str | None = None
    page: int = Field(default=0, ge=0, le=LARGEST_INTEGER)
    size: int = Field(default=20, ge=1, le=LARGEST_INTEGER)

    @property
    def subject_id(self) -> str | None:
        return None if self.subject is None else clean_id(self.subject)

    @property
    def selection(self) -> Selection:
        return Selection(None, self.limit or None, least_confidence(self.det_prob_threshold))


# Unless `limit` is set, the JavaScript SDK joins options with "?" in place of "&".
MISJOINED = re.compile(rf"\?(?=({'|'.join(Options.model_fields)})=)".encode())


async def _options(request: Request) -> Options:
    given: dict[str, str] = {}
    for name, value in QueryParams(
        MISJOINED.sub(b"&", request.scope["query_string"])
    ).multi_items():
        if name in given:
            raise InvalidRequestError("Give this option only once.", name)
        if name in OUR_OPTIONS:  # Ignoring it would answer more laxly than was asked.
            raise InvalidRequestError("Only the routes under /v1 take this option.", name)
        given[name] = value
    # The SDKs do not escape a name, so the subject "R&D" would otherwise be read as "R".
    if "subject" in given and given.keys() - Options.model_fields.keys():
        raise InvalidRequestError("An option is unknown. In a name, write & as %26.", "subject")
    # An empty option is unset, but an empty subject must not come to mean every subject.
    options = {name: value for name, value in given.items() if value or name == "subject"}
    try:
        return Options.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidRequestError(f"{first['msg']}.", str(first["loc"][0])) from None


async def _any_role(request: Request, service: ServiceDependency) -> Context:
    key = request.headers.get(KEY_HEADER, "")
    caller = await service.authenticator.admit(request, key, f"in the header {KEY_HEADER}")
    return await open_context(request, service, caller)


AnyRole = Annotated[Context, Depends(_any_role)]


async def _admin(context: AnyRole) -> Context:
    require_admin(context.caller)
    return context


async def _enroller(context: AnyRole) -> Context:
    require_enroller(context.caller)
    return context


MayEnrol = Annotated[Context, Depends(_enroller)]
Admin = Annotated[Context, Depends(_admin)]
GivenOptions = Annotated[Options, Depends(_options)]


def uploaded(
    request: Request, context: Context, *fields: str
) -> AbstractAsyncContextManager[list[bytes]]:
    """The images in these fields, counted in the upload budget until the block ends."""
    return Images(*fields).held(request, context.service, context.share)
