"""What the subject routes return."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from gaussianface.results.base import Result
from gaussianface.results.faces import Face
from gaussianface.results.verdicts import Judgement

Action: TypeAlias = Literal[
    "enrol",
    "verify",
    "identify",
    "update",
    "upgrade",
    "delete",
    "delete_face",
    "unlock",
    "expire",
    "create_key",
    "revoke_key",
]
Status: TypeAlias = Literal["active", "suspended", "not_yet_valid", "expired"]
State: TypeAlias = Literal["invited", Status, "consent_withdrawn"]
ListedStatus: TypeAlias = Literal[Status, "locked"]
Cursor: TypeAlias = Annotated[int, Field(json_schema_extra={"format": "int64"})]


class SubjectVerdict(Judgement):
    subject_id: str
    probability: float
    variance: float
    score: float
    face: Face
    site_margin: float
    """How far the site's own scores raised `threshold`, from 0."""


class Identification(Judgement):
    """Unless it is a match, `subject_id`, `probability`, `variance` and `score` are null."""

    subject_id: str | None
    face: Face
    site_margin: float
    """How far the site's own scores raised `threshold`, from 0."""


class Enrolment(Result):
    subject_id: str
    uid: str | None = None
    face_id: str
    model: str
    face: Face
    warnings: list[str]
    """Among them `already_enrolled`, `expired`, `suspended`, and `unlike_other_faces`."""
    also_enrolled_as: str | None
    """With `already_enrolled`: the other subject whom this face matches."""


class StoredFace(Result):
    face_id: str
    model: str
    created_at: datetime
    readable: bool = True
    """False if the template is damaged, or needs an encryption key that is not set."""


class Consent(Result):
    given_at: datetime
    method: str
    """How it was given, such as `signed form`."""
    notice: str | None
    """What was agreed to: the notice's text, its address or its version."""


class Subject(Result):
    subject_id: str
    uid: str
    """Names the person for life. It is never used again."""
    name: str | None = None
    state: State
    """Only `active` subjects are admitted by face. `invited` ones have no face yet."""
    status: Status = "active"
    """What `suspended` and the validity dates alone mean now."""
    badges: list[str]
    """Those that work now."""
    id_is_badge: bool
    """The subject has never listed any badges, so `subject_id` is their badge."""
    badge_alone: bool = False
    """A door admits them by badge, with no face."""
    external_id: str | None = None
    email: str | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    """The last moment at which the subject is admitted."""
    suspended: bool = False
    groups: list[str] = Field(default_factory=list)
    """A key with groups admits only their members."""
    consent: Consent | None = None
    consent_withdrawn_at: datetime | None = None
    """Null again once they give new consent."""
    also_enrolled_as: str | None = None
    """Another subject whom one of these faces matched when it was enrolled."""
    former_ids: list[str] = Field(default_factory=list)
    """The ids that the subject had before, oldest first."""
    created_at: datetime
    active_at: datetime
    """The last enrolment or match. The retention period counts from here."""
    faces: list[StoredFace]
    needs_reenrolment: bool
    """No readable face is from the served bundle. Faces from an earlier one still work."""
    failures: int
    """In a row, since the last match."""
    locked: bool = False
    """Five or more tries in a row have failed, so each further failure brings a wait."""
    locked_until: datetime | None
    """The end of the current wait; in the year 9999 if `disabled`."""
    disabled: bool = False
    """Fifty tries in a row have failed, and only an admin can unlock the subject."""


class SubjectPage(Result):
    subjects: list[Subject]
    total: int
    next: Cursor | None
    """Pass it as `cursor` for the next page; null on the last."""


class AuditEntry(Result):
    time: datetime
    key: str
    """The key's id; `local` without keys, `service` for expiry, and `self` at /me."""
    action: Action
    subject_id: str | None
    decision: str | None
    """A verdict's decision, the code of the error that refused a try, what an update did (such as
    `suspended` or `renamed`), or the id of the key that was made or revoked."""
    model: str | None
    key_name: str | None = None
    """Only named keys have one, and the people who have signed in."""
    score: float | None = None
    """As in the verdict."""
    request_id: str | None = None
    """As in the reply's `X-Request-ID` and the log."""
    subject_name: str | None = None
    """The subject's name today, if they still exist."""
    changes: str | None = None
    """For an update, what it changed."""
    uid: str | None = None
    """Whom the entry is about. Null if nobody had the id or badge, and once they are erased."""
    reason: str | None = None
    """Why a try was refused, such as `wrong_side`, or why a door opened by itself."""
    warnings: list[str] | None = None
    """A try's, such as `dark`."""
    visit_id: str | None = None
    """The try's challenge, or the visit that a door reported."""
    seconds: float | None = None
    """How long the try took, from the making of its challenge or the arrival of its photos."""
    fmr: float | None = None
    threshold: float | None = None
    """These two are as in the verdict."""


class AuditPage(Result):
    entries: list[AuditEntry]
    """Newest first."""
    next: Cursor | None
    """Pass it as `cursor` for the next page; null on the last."""


class KnownAccount(Result):
    key_id: str
    """Stands for the person in the trail's entries of what they did in the console."""
    name: str
    signed_in_at: datetime


class SubjectRecord(Result):
    """All that is held about a person. Templates are listed, and never given out."""

    collection: str
    subject: Subject
    trail: list[AuditEntry]
    """Newest first."""
    directory: dict[str, Any] | None = None
    """What a company's directory last sent about them, as a SCIM user."""
    accounts: list[KnownAccount] = Field(default_factory=list)
    """What is kept of their signing in."""
    other_rows: dict[str, int]
    """How many further rows refer to them, by table."""
