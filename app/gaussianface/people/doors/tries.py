"""Read a door's tries from the trail, and pick out each visit's first."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access.audit import BADGE_ALONE, DOOR_OPENED, NEWEST_FIRST, PASSED
from gaussianface.storage.tables import audit

AT_A_DOOR = ("verify", "identify")
AGAIN_SECONDS = 60  # Whoever was refused and tries again this soon is still on the same visit.
# These say nothing of how well a door knows faces: a rule decided, or the person gave way.
NOT_OF_A_FACE = {"inactive", "forbidden", "locked", "interrupted", "invalid_request", "conflict"}
BAD_BADGES = {"not_found", "bad_parity", "wrong_facility", "unknown_format"}

# Entries from before the trail had reasons have only a decision.
_REASON = sa.func.coalesce(audit.c.reason, audit.c.decision)


class Try(NamedTuple):
    time: float
    key: str
    action: str
    uid: str | None
    decision: str
    reason: str
    warnings: Sequence[str] | None
    seconds: float | None
    fmr: float | None
    threshold: float | None

    @property
    def passed(self) -> bool:
        return self.decision in PASSED

    @property
    def needed_a_face(self) -> bool:
        by_badge = self.decision in (BADGE_ALONE, DOOR_OPENED)
        return not by_badge and self.reason not in NOT_OF_A_FACE


class Period(NamedTuple):
    since: float
    until: float

    def tries_of(self, key_id: str) -> sa.ColumnElement[bool]:
        # Joining an empty text keeps the planner to the index by key.
        at_a_door = (audit.c.action + "").in_(AT_A_DOOR)
        return (audit.c.key == key_id) & audit.c.time.between(*self) & at_a_door


def latest_tries(
    connection: sa.Connection, key_ids: Collection[str], period: Period, most: int
) -> list[Try]:
    """Oldest first."""
    columns = [_REASON if name == "reason" else audit.c[name] for name in Try._fields]
    found: list[Try] = []
    for key_id in key_ids:
        query = sa.select(*columns).where(period.tries_of(key_id)).order_by(*NEWEST_FIRST)
        found += map(Try._make, connection.execute(query.limit(most)).all()[::-1])
    return sorted(found, key=lambda each: each.time)[-most:]


def count_tries(
    connection: sa.Connection, key_ids: Collection[str], period: Period
) -> Iterable[tuple[str, str, int]]:
    """Each decision and reason, with its number of tries. A pair comes once for each key."""
    for key_id in key_ids:
        query = sa.select(audit.c.decision, _REASON, sa.func.count()).where(period.tries_of(key_id))
        yield from connection.execute(query.group_by(audit.c.decision, _REASON))


def first_tries(tries: Iterable[Try]) -> list[Try]:
    """Of the visits that needed a face. A refused search names nobody, so each is a visit."""
    faces = [each for each in tries if each.needed_a_face]
    return faces[:1] + [each for before, each in pairwise(faces) if not _is_again(before, each)]


def _is_again(before: Try, each: Try) -> bool:
    same_person = each.uid is not None and each.uid == before.uid
    return same_person and not before.passed and each.time - before.time < AGAIN_SECONDS
