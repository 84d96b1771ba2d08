"""The query strings of the routes that list and delete."""

from pydantic import Field

from gaussianface.service.routes.options import Options


class PageOptions(Options):
    limit: int = Field(100, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, lt=2**53)
    """The last page's `next`."""


class ListOptions(PageOptions):
    needs_reenrolment: bool | None = None
    """Only those who have no face from the served bundle, or only the others."""


class AuditOptions(PageOptions):
    subject_id: str | None = None


class DeleteOptions(Options):
    erase_trail: bool = False
    """Also take the subject's id out of the audit trail."""
