"""What the service has just decided at a tablet, for the command that opens its lock."""

import sqlalchemy as sa

from gaussianface.access.audit import BADGE_ALONE, DOOR_REFUSED, about_callers_groups
from gaussianface.people.doors.tries import AT_A_DOOR
from gaussianface.results.doors import DoorDecision, DoorDecisions
from gaussianface.storage.cursors import cursor_at, number_in
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import audit, keys

KEPT_SECONDS, MOST_DECISIONS = 10, 100
_ALL_ENTRIES = of_all_collections(audit)


def decisions_after(
    database: Database, door: str, own_key: str, cursor: int | None, asked: float
) -> DoorDecisions:
    """Without a cursor there are none, so a command that starts repeats no earlier open.

    Only keys that take no photos count, so each match is a live person's.
    """
    tablets = sa.select(keys.c.id).where(keys.c.name == door, keys.c.role == "door")
    tablets = tablets.where(keys.c.challenge_only, keys.c.revoked_at.is_(None))
    with database.reading() as connection:
        now, after = now_in(connection), number_in(connection, cursor)
        # Numbers are used again after a restore, and by SQLite once the trail has been emptied.
        end = connection.scalar(sa.select(sa.func.max(_ALL_ENTRIES.c.number))) or 0
        after = end if after is None else min(after, end)
        recent = audit.c.key.in_(tablets) & (audit.c.time > now - KEPT_SECONDS)
        query = sa.select(audit, about_callers_groups().label("in_groups")).where(recent)
        rows = sorted(connection.execute(query), key=lambda row: row.number)
        rows = [row for row in rows if row.number > after]
        last = cursor_at(connection, rows[-1].number if rows else after)
    # A challenge that compares with a photo of the caller's own also gives `match`, but names
    # nobody. And an admin of other groups could make a key of this door's name.
    decisions = [
        DoorDecision(
            open=row.decision in ("match", BADGE_ALONE) and bool(row.uid and row.in_groups),
            reason=row.reason or row.decision,
            subject_id=row.subject_id if row.in_groups else None,
            fmr=row.fmr,
            warnings=row.warnings or [],
            seconds_after_request=row.time - asked,
        )
        for row in rows[-MOST_DECISIONS:]
        if row.action in AT_A_DOOR and (row.key, row.decision) != (own_key, DOOR_REFUSED)
    ]
    return DoorDecisions(decisions=decisions, next=last)
