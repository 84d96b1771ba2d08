"""Limits on failed tries, after NIST SP 800-63B. They live in the database, for all replicas."""

import time
from typing import Any

import sqlalchemy as sa

from gaussianface.errors import LockedError
from gaussianface.subjects.storage.tables import audit, subjects

FREE_FAILURES, WAIT_SECONDS, IDENTIFY_WINDOW = 5, 30, 60


def locked_until(subject: Any) -> float | None:
    until: float = subject.failed_at + WAIT_SECONDS
    return until if subject.failures >= FREE_FAILURES and until > time.time() else None


def require_unlocked(subject: Any) -> None:
    if until := locked_until(subject):
        raise LockedError(f"{subject.failures} tries in a row have failed.", until - time.time())


def count_try(connection: sa.Connection, subject: Any, *, match: bool) -> None:
    succeeded = {"failures": 0, "active_at": time.time()}
    failed = {"failures": subject.failures + 1, "failed_at": time.time()}
    update = subjects.update().where(subjects.c.number == subject.number)
    connection.execute(update.values(succeeded if match else failed))


def require_searches_left(connection: sa.Connection, key: str, most_failures: int) -> None:
    """The trail is the count."""
    now = time.time()
    oldest = connection.scalar(
        sa.select(audit.c.time)
        .where(audit.c.time > now - IDENTIFY_WINDOW, audit.c.key == key)
        .where(audit.c.action == "identify", audit.c.decision.in_(["no_match", "uncertain"]))
        .order_by(audit.c.time.desc())
        .offset(most_failures - 1)
        .limit(1)
    )
    if oldest is not None:
        reason = f"This key has had {most_failures} failed searches in a minute."
        raise LockedError(reason, oldest + IDENTIFY_WINDOW - now)
