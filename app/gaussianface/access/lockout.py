"""Limits on failed tries, after NIST SP 800-63B. They live in the database, for all replicas."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.errors import DisabledError, LockedError
from gaussianface.storage.database import count_change, now_in
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import audit, subjects
from gaussianface.times import LATEST

FREE_FAILURES, MOST_FAILURES, WAIT_SECONDS, IDENTIFY_WINDOW = 5, 50, 30, 60
NOT_LIVE = ("not_live", "abandoned")
FAILURES = ("no_match", "uncertain", *NOT_LIVE)
STRICTER_WHEN_LIMITED = 10


def locked_until(subject: SubjectRow, now: float) -> float | None:
    """When the subject may try again, or None if they may now."""
    if subject.failures >= MOST_FAILURES:
        return LATEST
    until = subject.failed_at + WAIT_SECONDS
    return until if subject.failures >= FREE_FAILURES and until > now else None


def require_unlocked(subject: SubjectRow, now: float) -> None:
    reason = f"{subject.failures} tries in a row have failed."
    if subject.failures >= MOST_FAILURES:
        raise DisabledError(reason, WAIT_SECONDS)
    if until := locked_until(subject, now):
        raise LockedError(reason, until - now)


def count_try(connection: sa.Connection, subject: SubjectRow, *, match: bool) -> None:
    """Count a verification: a match clears the failures, and anything else adds one."""
    if match:
        set_failures(connection, subject, 0, active_at=now_in(connection))
    else:
        set_failures(connection, subject, subject.failures + 1, failed_at=now_in(connection))


def count_found(connection: sa.Connection, subject: SubjectRow) -> None:
    """Count a match in a search. It clears a few failures, but never lifts a lock."""
    failures = subject.failures if subject.failures >= FREE_FAILURES else 0
    set_failures(connection, subject, failures, active_at=now_in(connection))


def set_failures(
    connection: sa.Connection, subject: SubjectRow, failures: int, **times: float
) -> None:
    values = {"failures": failures, **times}
    if max(failures, subject.failures) >= FREE_FAILURES:  # Every replica's search must know.
        values["changed"] = count_change(connection, removes=False)
    connection.execute(subjects.update().where(subjects.c.number == subject.number).values(values))


class SearchLimit(NamedTuple):
    """What a key that has used up its failed searches may still do."""

    stricter_by: float
    """A face must match at a rate this many times lower than the one asked for."""
    error: LockedError
    """The answer to any other face."""


def search_limit(connection: sa.Connection, key: str, most_failures: int) -> SearchLimit | None:
    """None if the key has failed searches left. Raises if it may not search at all.

    Refusing every search would let one visitor in front of a camera lock all the staff out. So
    after n failures in a minute, of which m are allowed, the rate is divided by 10 n / m. A steady
    flood of any size then adds only a tenth to the chance that the m tries give a stranger.
    """
    if not (error := _lock(connection, key, most_failures, FAILURES)):
        return None
    require_live_searches_left(connection, key, most_failures)
    recent = _recent_searches(connection, key, (*FAILURES, LockedError.code)).subquery()
    failed = connection.execute(sa.select(sa.func.count()).select_from(recent)).scalar_one()
    return SearchLimit(STRICTER_WHEN_LIMITED * max(1, failed / most_failures), error)


def require_live_searches_left(connection: sa.Connection, key: str, most_failures: int) -> None:
    """Count failed liveness checks alone. A print matches at any rate, so only a lock limits it."""
    if error := _lock(connection, key, most_failures, NOT_LIVE):
        raise error


def _lock(
    connection: sa.Connection, key: str, most_failures: int, decisions: Sequence[str]
) -> LockedError | None:
    newest_first = _recent_searches(connection, key, decisions).order_by(audit.c.time.desc())
    if (oldest := connection.scalar(newest_first.offset(most_failures - 1).limit(1))) is None:
        return None
    reason = f"This key has had {most_failures} failed searches in a minute."
    return LockedError(reason, oldest + IDENTIFY_WINDOW - now_in(connection))


def _recent_searches(
    connection: sa.Connection, key: str, decisions: Sequence[str]
) -> sa.Select[Any]:
    return (
        sa.select(audit.c.time)
        .where(audit.c.time > now_in(connection) - IDENTIFY_WINDOW, audit.c.key == key)
        .where(audit.c.action == "identify", audit.c.decision.in_(decisions))
    )
