"""Read rows of `subjects` as typed records, within the caller's scope."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.errors import ConflictError, ForbiddenError, NotFoundError
from gaussianface.storage.scope import ANYBODY, current_scope
from gaussianface.storage.tables import subjects

NO_SUCH_SUBJECT = "Nobody is enrolled under this id."

_BY_ID = subjects.select().where(subjects.c.id == sa.bindparam("id"))


class SubjectRow(NamedTuple):
    """The columns of `subjects`, which `tables.py` explains."""

    number: int
    id: str
    created_at: float
    active_at: float
    changed: int
    failures: int
    failed_at: float
    name: str | None
    search_text: str
    valid_from: float | None
    valid_until: float | None
    suspended: bool
    collection: int
    groups: tuple[str, ...]
    consent_at: float | None
    consent_method: str | None
    consent_notice: str | None
    uid: str
    badges: tuple[str, ...] | None
    external_id: str | None
    email: str | None
    withdrawn_at: float | None
    former_ids: tuple[str, ...]
    merged_uids: tuple[str, ...]
    badge_alone: bool

    @property
    def working_badges(self) -> tuple[str, ...]:
        return (self.id,) if self.badges is None else self.badges


def read_subjects(
    connection: sa.Connection, query: sa.Select[Any], **parameters: object
) -> list[SubjectRow]:
    """`query` is built on `subjects.select()`."""
    return [SubjectRow._make(row) for row in connection.execute(query, parameters)]


def subject_numbered(connection: sa.Connection, number: int) -> SubjectRow:
    """A subject who is known to exist, whatever the caller's groups."""
    (subject,) = read_subjects(connection, subjects.select().where(subjects.c.number == number))
    return subject


def subject_named(connection: sa.Connection, subject_id: str) -> SubjectRow | None:
    """Whoever has the id, whether or not the caller may deal with them."""
    return next(iter(read_subjects(connection, _BY_ID, id=subject_id)), None)


def find_subject(connection: sa.Connection, subject_id: str) -> SubjectRow:
    """Raises if there is none, or if the caller's scope leaves them out."""
    if (subject := subject_if_any(connection, subject_id)) is None:
        raise NotFoundError(NO_SUCH_SUBJECT, "subject_id")
    return subject


def subject_if_any(connection: sa.Connection, subject_id: str) -> SubjectRow | None:
    """As `find_subject`, but None if nobody has the id and the caller expects nobody."""
    scope, subject = current_scope(), subject_named(connection, subject_id)
    if subject is None:
        if scope.expected != ANYBODY:
            raise NotFoundError(NO_SUCH_SUBJECT, "subject_id")
    elif not scope.includes(subject.groups):
        raise ForbiddenError("This subject is in none of this key's groups.", "subject_id")
    elif not scope.expected.fits(subject.uid, subject.created_at):
        raise ConflictError(
            "This id has passed to somebody else since, so nothing was done.",
            "if_created_at" if scope.expected.uid is None else "if_uid",
        )
    return subject


def in_groups(groups: Sequence[str] | None) -> sa.ColumnElement[bool]:
    """Whether a subject is in any of the groups. None stands for everybody."""
    if groups is None:
        return sa.true()
    stored = sa.type_coerce(subjects.c.groups, sa.Text)
    # LIKE would ignore letter case on SQLite.
    return sa.or_(sa.false(), *(sa.func.replace(stored, f"/{g}/", "") != stored for g in groups))


def in_callers_groups() -> sa.ColumnElement[bool]:
    """Whether the caller of the transaction under way may deal with a subject."""
    return in_groups(current_scope().groups)
