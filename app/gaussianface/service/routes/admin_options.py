"""The query strings and JSON bodies of the admin's routes."""

from typing import Annotated, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from gaussianface.results.keys import Role
from gaussianface.results.subjects import Action
from gaussianface.service.routes.options import Options
from gaussianface.subjects.ids import LONGEST_NAME

# PostgreSQL's text cannot hold a NUL.
Text: TypeAlias = Annotated[str, Field(max_length=LONGEST_NAME, pattern=r"^[^\x00]*$")]


class PageOptions(Options):
    limit: int = Field(100, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, lt=2**53)
    """The last page's `next`."""


class ListOptions(PageOptions):
    needs_reenrolment: bool | None = None
    """Only those who have no readable face from the served bundle, or only the others."""
    q: Text | None = None
    """Part of an id or a name. Letter case and accents do not matter."""


class AuditOptions(PageOptions):
    subject_id: str | None = None
    since: str | None = None
    """An RFC 3339 time, or a date for the start of that day."""
    until: str | None = None
    """An RFC 3339 time, or a date for the end of that day."""
    action: Action | None = None
    decision: Text | None = None
    """Such as `match`, `no_match`, `locked` or `inactive`."""
    key: Text | None = None
    """A key's id, or a named key's name."""


class DeleteOptions(Options):
    erase_trail: bool = False
    """Also take the subject's id out of the audit trail, even if they were deleted earlier."""


class DetailFields(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: str | None = None
    valid_from: str | None = Field(None, examples=["2030-01-01"])
    """An RFC 3339 time, or a date for the start of that day in the service's time zone."""
    valid_until: str | None = Field(None, examples=["2030-01-31"])
    """An RFC 3339 time, or a date for the end of that day in the service's time zone."""


class EnrolOptions(DetailFields, Options):
    """What is left out stays as it is."""


class SubjectChanges(DetailFields):
    """What is left out stays as it is, and null clears a name or a date."""

    suspended: bool = Field(False, strict=True)


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    name: str
    """Shown in the audit trail, such as the door's name."""
    role: Role
    max_fmr: float | None = Field(None, gt=0, lt=1)
    """The laxest false-match rate that the key may ask for."""
    require_liveness: bool = Field(False, strict=True)
    """Refuse the key's tries unless they pass a liveness check."""
