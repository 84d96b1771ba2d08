"""Read rows of `subjects` as typed records, within the caller's groups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.errors import ForbiddenError, NotFoundError
from gaussianface.storage.scope import current_scope
from gaussianface.storage.tables import subjects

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
    id_since: float | None


def read_subjects(
    connection: sa.Connection, query: sa.Select[Any], **parameters: object
) -> list[SubjectRow]:
    """`query` is built on `subjects.select()`."""
    return [SubjectRow._make(row) for row in connection.execute(query, parameters)]


def subject_numbered(connection: sa.Connection, number: int) -> SubjectRow:
    """A subject who is known to exist, whatever the caller's groups."""
    (subject,) = read_subjects(connection, subjects.select().where(subjects.c.number == number))
    return subject


def find_subject(connection: sa.Connection, subject_id: str) -> SubjectRow:
    """Raises if there is none, or if the caller's groups leave it out."""
    if (subject := subject_if_any(connection, subject_id)) is None:
        raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
    return subject


def subject_if_any(connection: sa.Connection, subject_id: str) -> SubjectRow | None:
    """As `find_subject`, but None if nobody has the id."""
    subject = next(iter(read_subjects(connection, _BY_ID, id=subject_id)), None)
    if subject is not None and not current_scope().includes(subject.groups):
        raise ForbiddenError("This subject is in none of this key's groups.", "subject_id")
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
