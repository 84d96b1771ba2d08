"""Who holds a badge. Each has one holder in a collection."""

import sqlalchemy as sa

from gaussianface.errors import AlreadyExistsError
from gaussianface.storage.subjects import SubjectRow, read_subjects
from gaussianface.storage.tables import badges, subjects


def holds(badge: str) -> sa.ColumnElement[bool]:
    """Whether a subject holds this badge."""
    return subjects.c.number.in_(sa.select(badges.c.subject).where(badges.c.badge == badge))


def holder_of(connection: sa.Connection, badge: str) -> SubjectRow | None:
    """Whatever the caller's groups."""
    return next(iter(read_subjects(connection, subjects.select().where(holds(badge)))), None)


def issue_badges(connection: sa.Connection, subject: SubjectRow) -> None:
    """Give the subject exactly their working badges. Raises if somebody else holds one."""
    connection.execute(badges.delete().where(badges.c.subject == subject.number))
    require_free_badges(connection, subject)
    if rows := [{"subject": subject.number, "badge": badge} for badge in subject.working_badges]:
        connection.execute(badges.insert(), rows)


def require_free_badges(connection: sa.Connection, subject: SubjectRow) -> None:
    held = badges.c.badge.in_(subject.working_badges) & (badges.c.subject != subject.number)
    if taken := connection.scalar(sa.select(badges.c.badge).where(held)):
        if subject.badges is None:
            raise AlreadyExistsError(
                f"Another subject holds the badge {taken}. An id serves as a badge until badges "
                "are listed, so list this subject's, or take that badge back first.",
                "subject_id",
            )
        raise AlreadyExistsError(
            f"Another subject holds the badge {taken}. Take it back from them first.", "badges"
        )
