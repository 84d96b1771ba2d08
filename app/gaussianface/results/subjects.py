"""What the subject routes return."""

from datetime import datetime
from typing import Literal, TypeAlias

from gaussianface.results.base import Result
from gaussianface.results.faces import Face
from gaussianface.results.verdicts import Judgement

Action: TypeAlias = Literal[
    "enrol", "verify", "identify", "delete", "delete_face", "unlock", "expire"
]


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


class Subject(Result):
    subject_id: str
    created_at: datetime
    active_at: datetime
    """The last enrolment or match. The retention period counts from here."""
    faces: list[StoredFace]
    needs_reenrolment: bool
    """No face was made by the served bundle, so an earlier one still verifies this subject."""
    failures: int
    """In a row, since the last match."""
    locked_until: datetime | None


class SubjectPage(Result):
    subjects: list[Subject]
    total: int
    next: int | None
    """Pass it as `cursor` for the next page; null on the last."""


class AuditEntry(Result):
    time: datetime
    key: str
    """The key's role and fingerprint; `local` without keys, and `service` for expiry."""
    action: Action
    subject_id: str | None
    decision: str | None
    """A verdict's decision, or the code of the error that refused the try."""
    model: str | None


class AuditPage(Result):
    entries: list[AuditEntry]
    """Newest first."""
    next: int | None
    """Pass it as `cursor` for the next page; null on the last."""
