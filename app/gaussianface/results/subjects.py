"""What the subject routes return."""

from datetime import datetime
from typing import Literal, TypeAlias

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


class SubjectVerdict(Judgement):
    subject_id: str
    probability: float
    variance: float
    score: float
    face: Face


class Identification(Judgement):
    """Unless it is a match, `subject_id`, `probability`, `variance` and `score` are null."""

    subject_id: str | None
    face: Face


class Enrolment(Result):
    subject_id: str
    face_id: str
    model: str
    face: Face
    warnings: list[str]
    """Among them `already_enrolled` and `unlike_other_faces`."""
    also_enrolled_as: str | None
    """With `already_enrolled`: the other subject whom this face matches."""


class StoredFace(Result):
    face_id: str
    model: str
    created_at: datetime
    readable: bool = True
    """False if the template is damaged, or needs an encryption key that is not set."""


class Subject(Result):
    subject_id: str
    name: str | None = None
    status: Status = "active"
    """What `suspended` and the validity dates mean now. Only `active` subjects are admitted."""
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    """The last moment at which the subject is admitted."""
    suspended: bool = False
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
    next: int | None
    """Pass it as `cursor` for the next page; null on the last."""


class AuditEntry(Result):
    time: datetime
    key: str
    """The key's id; `local` without keys, and `service` for expiry."""
    action: Action
    subject_id: str | None
    decision: str | None
    """A verdict's decision, the code of the error that refused a try, what an update did (such as
    `suspended` or `renamed`), or the id of the key that was made or revoked."""
    model: str | None
    key_name: str | None = None
    """Only named keys have one."""
    score: float | None = None
    """As in the verdict."""
    request_id: str | None = None
    """As in the reply's `X-Request-ID` and the log."""


class AuditPage(Result):
    entries: list[AuditEntry]
    """Newest first."""
    next: int | None
    """Pass it as `cursor` for the next page; null on the last."""
