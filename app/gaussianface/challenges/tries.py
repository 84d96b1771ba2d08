"""Count a challenge as one try, in the lock-out and in the trail.

It counts as failed from its first prompt on. Otherwise somebody could open challenges, one after
another or all at once, until the prompts suited a recording.
"""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.access.visits import during
from gaussianface.challenges.rows import ChallengeRow, Changes
from gaussianface.challenges.rules import Progress
from gaussianface.errors import LockedError
from gaussianface.people import life_cycle
from gaussianface.results.subjects import Action
from gaussianface.storage.database import now_in
from gaussianface.storage.subjects import find_subject
from gaussianface.storage.tables import challenges

ACTIONS: dict[str, Action] = {"search": "identify", "enrol": "enrol"}  # The rest are `verify`.
HOLDING_UP = {"dark", "small_face", "steep", "turned_away"}  # Warnings that may delay a prompt.


class TrailEntry(NamedTuple):
    """What the trail says of a try, beside who made it and for whom."""

    decision: str
    model: str | None = None
    score: float | None = None
    reason: str | None = None


def count_as_failed(connection: sa.Connection, row: ChallengeRow, most_searches: int) -> Changes:
    """Returns the columns to set in the challenge. Raises if it may not be tried now."""
    columns: Changes = {"counted_at": (now := now_in(connection))}
    if row.purpose == "search":
        # The trail counts the searches that ended as not live. It lacks the ones under way.
        under_way = sa.select(sa.func.count()).where(
            challenges.c.key == row.key,
            challenges.c.purpose == "search",
            challenges.c.counted_at.is_not(None),
            challenges.c.outcome.is_(None),
        )
        if (left := most_searches - connection.execute(under_way).scalar_one()) < 1:
            raise LockedError("This key has too many searches under way.", lockout.WAIT_SECONDS)
        lockout.require_live_searches_left(connection, row.key, left)
    elif row.purpose == "verify":
        life_cycle.require(connection, subject := find_subject(connection, row.named_id()), "admit")
        lockout.require_unlocked(subject, now)
        lockout.set_failures(connection, subject, subject.failures + 1, failed_at=now)
        columns["failed_before"] = subject.failed_at
    return columns


def take_back_failure(connection: sa.Connection, row: ChallengeRow) -> None:
    """Undo `count_as_failed` for a live person, whose verification then counts in its place."""
    if row.purpose == "verify" and row.counted_at is not None:
        subject = find_subject(connection, row.named_id())
        if subject.failures and subject.active_at < row.counted_at:  # A match has not cleared it.
            failed_at = subject.failed_at
            if failed_at == row.counted_at and row.failed_before is not None:
                failed_at = row.failed_before
            lockout.set_failures(connection, subject, subject.failures - 1, failed_at=failed_at)


def was_held_up_by_picture(row: ChallengeRow) -> bool:
    """Of a challenge that showed no prompt. It was no try, but somebody was turned away."""
    return row.purpose in ("verify", "search") and not HOLDING_UP.isdisjoint(_warnings(row))


def record(connection: sa.Connection, row: ChallengeRow, entry: TrailEntry) -> None:
    """Write the try to the trail."""
    action = ACTIONS.get(row.purpose, "verify")
    about = audit.About(row.subject_id, row.uid)
    decision, model, score, reason = entry
    facts = audit.TryFacts(reason, _warnings(row))
    with during(row.visit):
        audit.record(connection, row.key, action, about, decision, model, score, facts=facts)


def _warnings(row: ChallengeRow) -> tuple[str, ...]:
    return Progress.model_validate_json(row.progress).warnings if row.progress else ()
