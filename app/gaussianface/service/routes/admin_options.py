"""The query strings and JSON bodies of the admin's routes."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import LONGEST_NAME, LONGEST_NOTICE
from gaussianface.results.keys import Role
from gaussianface.results.subjects import Action, Cursor, ListedStatus, State
from gaussianface.service.routes.options import InCollection, SameSubject

NO_NUL = r"^[^\x00]*$"  # PostgreSQL's text cannot hold one.
Text: TypeAlias = Annotated[str, Field(max_length=LONGEST_NAME, pattern=NO_NUL)]
Notice: TypeAlias = Annotated[str, Field(max_length=LONGEST_NOTICE, pattern=NO_NUL)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class PageOptions(InCollection):
    limit: int = Field(100, ge=1, le=1000)
    cursor: Cursor | None = Field(None, ge=0, lt=2**53)
    """The last page's `next`."""


class ListOptions(PageOptions):
    needs_reenrolment: bool | None = None
    """Only those who have no readable face from the served bundle, or only the others."""
    q: Text | None = None
    """Words that are each part of the id, name, email or a badge. Case and accents are ignored."""
    group: str | None = None
    """Only this group's members."""
    status: ListedStatus | None = None
    """Only those with this `status`, or those who are `locked`."""
    state: State | None = None
    locked: bool | None = None
    badge: str | None = None
    """Only whoever holds this badge."""
    uid: Text | None = None


class InvitationOptions(PageOptions):
    subject_id: str | None = None


class AuditOptions(PageOptions):
    subject_id: str | None = None
    """The entries that name this id, and all those of whoever has it now."""
    uid: Text | None = None
    """One person's entries alone."""
    since: str | None = None
    """An RFC 3339 time, or a date for the start of that day."""
    until: str | None = None
    """An RFC 3339 time, or a date for the end of that day."""
    action: Action | None = None
    decision: list[Text] = Field(default_factory=list, max_length=50)
    """Such as `match` or `locked`. Repeat it for several. `refused` is any try that failed."""
    key: Text | None = None
    """A key's id, or a named key's name."""


class DeleteOptions(SameSubject):
    erase_trail: bool = False
    """Also take the subject's ids out of the audit trail, even if they were deleted earlier."""


class DeleteFaceOptions(SameSubject):
    keep_subject: bool = False
    """Refuse to delete the last face, which would delete the subject too."""


class DetailFields(Body):
    name: str | None = None
    valid_from: str | None = Field(None, examples=["2030-01-01"])
    """An RFC 3339 time, or a date for the start of that day in the service's time zone."""
    valid_until: str | None = Field(None, examples=["2030-01-31"])
    """An RFC 3339 time, or a date for the end of that day in the service's time zone."""


class EnrolOptions(DetailFields, SameSubject):
    """What is left out stays as it is."""

    groups: str | None = Field(None, examples=["staff,server-room"])
    """All the subject's groups, with commas between them."""
    badges: str | None = Field(None, examples=["1042,2077"])
    """All the subject's badges, with commas between them."""
    consent_method: str | None = Field(None, examples=["signed form"])
    """How the person consented. Giving this records their consent."""
    consent_notice: Notice | None = None
    """What they agreed to. By default the collection's `consent_notice`."""
    consent_given_at: str | None = None
    """An RFC 3339 time or a date. By default now."""
    force: bool = False
    """Add the face even if it does not match the subject's others."""
    replace: bool = False
    """Drop the subject's other faces. If the face is unlike them, the id gets a new person."""

    @property
    def if_unlike(self) -> Literal["refuse", "force", "replace"]:
        if self.force and self.replace:
            raise InvalidRequestError("Give force or replace, and not both.", "force")
        return "force" if self.force else "replace" if self.replace else "refuse"

    def details(self) -> Any:
        """As the body of `PATCH` has them."""
        details = self.model_dump(include=set(DetailFields.model_fields), exclude_none=True)
        for name, text in self.model_dump(include={"groups", "badges"}, exclude_none=True).items():
            details[name] = [each.strip() for each in text.split(",") if each.strip()]
        if self.consent_method is not None:
            more = {"notice": self.consent_notice, "given_at": self.consent_given_at}
            details["consent"] = {"method": self.consent_method, **more}
        elif self.consent_notice or self.consent_given_at:
            raise InvalidRequestError("Say how consent was given, too.", "consent_method")
        return details


class NewConsent(Body):
    method: str = Field(examples=["signed form"])
    """How the person consented."""
    notice: Notice | None = None
    """What they agreed to. By default the collection's `consent_notice`."""
    given_at: str | None = None
    """An RFC 3339 time or a date. By default now."""


class SubjectChanges(DetailFields):
    """What is left out stays as it is, and null clears a value."""

    suspended: bool = Field(False, strict=True)
    subject_id: str = Field(default_factory=str)
    """A new id, which nobody has. The subject keeps their faces and their history."""
    groups: list[str] | None = None
    """All the subject's groups."""
    badges: list[str] | None = None
    """All the subject's badges. Once any list is given, `subject_id` is no longer a badge."""
    badge_alone: bool = Field(False, strict=True)
    """A door admits them by badge, with no face."""
    external_id: str | None = None
    email: str | None = None
    consent: NewConsent | None = None
    """Null withdraws the recorded consent, which erases the subject's faces."""


class KeyRequest(Body):
    """A limit that is left unset is that of the key which makes this one."""

    name: str
    """Shown in the audit trail, such as the door's name."""
    role: Role
    max_fmr: float | None = Field(None, gt=0, lt=1)
    """The laxest false-match rate that the key may ask for."""
    require_liveness: bool = Field(False, strict=True)
    """Refuse the key's tries unless they pass a liveness check."""
    collection: str | None = None
    """Bind the key to this collection. It then learns nothing of any other."""
    groups: list[str] | None = Field(None, min_length=1)
    """The key deals only with the members of these groups."""
    expires_at: str | None = Field(None, examples=["2030-01-31"])
    """An RFC 3339 time, or a date for the end of that day in the service's time zone."""
    badge_only: bool = Field(False, strict=True)
    """The key may verify a named subject, but not search."""
    challenge_only: bool = Field(False, strict=True)
    """The key may try and enrol only through challenges."""
