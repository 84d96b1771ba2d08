"""Limits on failed tries, after NIST SP 800-63B. They live in the database, for all replicas."""

import time
from typing import Any

import sqlalchemy as sa

from gaussianface.errors import DisabledError, LockedError
from gaussianface.subjects.storage.database import count_change
from gaussianface.subjects.storage.tables import audit, subjects
from gaussianface.subjects.times import LATEST

FREE_FAILURES, MOST_FAILURES, WAIT_SECONDS, IDENTIFY_WINDOW = 5, 50, 30, 60
FAILURES = ("no_match", "uncertain", "not_live", "abandoned")


def locked_until(subject: Any) -> float | None:
    """When the subject may try again, or None if they may now."""
    if subject.failures >= MOST_FAILURES:
        return LATEST
    until: float = subject.failed_at + WAIT_SECONDS
    return until if subject.failures >= FREE_FAILURES and until > time.time() else None


def require_unlocked(subject: Any) -> None:
    reason = f"{subject.failures} tries in a row have failed."
    if subject.failures >= MOST_FAILURES:
        raise DisabledError(reason, WAIT_SECONDS)
    if until := locked_until(subject):
        raise LockedError(reason, until - time.time())


def count_try(connection: sa.Connection, subject: Any, *, match: bool) -> None:
    """Count a verification: a match clears the failures, and anything else adds one."""
    if match:
        set_failures(connection, subject, 0, active_at=time.time())
    else:
        set_failures(connection, subject, subject.failures + 1, failed_at=time.time())


def count_found(connection: sa.Connection, subject: Any) -> None:
    """Count a match in a search. It clears a few failures, but never lifts a lock."""
    failures = subject.failures if subject.failures >= FREE_FAILURES else 0
    set_failures(connection, subject, failures, active_at=time.time())


def set_failures(connection: sa.Connection, subject: Any, failures: int, **times: float) -> None:
    values = {"failures": failures, **times}
    if max(failures, subject.failures) >= FREE_FAILURES:  # Every replica's search must know.
        values["changed"] = count_change(connection, removes=False)
    connection.execute(subjects.update().where(subjects.c.number == subject.number).values(values))


def require_searches_left(connection: sa.Connection, key: str, most_failures: int) -> None:
    """Refuse a key that the audit trail shows with too many failed searches in the last minute."""
    now = time.time()
    oldest = connection.scalar(
        sa.select(audit.c.time)
        .where(audit.c.time > now - IDENTIFY_WINDOW, audit.c.key == key)
        .where(audit.c.action == "identify", audit.c.decision.in_(FAILURES))
        .order_by(audit.c.time.desc())
        .offset(most_failures - 1)
        .limit(1)
    )
    if oldest is not None:
        reason = f"This key has had {most_failures} failed searches in a minute."
        raise LockedError(reason, oldest + IDENTIFY_WINDOW - now)
