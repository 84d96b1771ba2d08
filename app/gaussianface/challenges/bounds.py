"""Bound how many challenges and invitations are open at once.

Invitations are counted apart, so a door cannot use them up. One key may use at most half of what
its collection may, so it cannot stop the others. The bounds let 10,000 people log in at once
through one key, and be sent a link twice in one week.
"""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.errors import LimitReachedError
from gaussianface.results.challenges import ENDED, Purpose
from gaussianface.storage.database import now_in
from gaussianface.storage.tables import challenges


class Bound(NamedTuple):
    name: str
    for_key: int
    for_collection: int


CHALLENGES = Bound("challenges", 10_000, 25_000)
INVITATIONS = Bound("invitations", 25_000, 50_000)


def require_room(connection: sa.Connection, key: str, purpose: Purpose, life: float) -> None:
    """Refuse one more for this key. `life` is the most seconds that any but a link stays open."""
    now, is_link = now_in(connection), challenges.c.purpose == "enrol"
    if purpose == "enrol":
        bound, alike = INVITATIONS, is_link
    else:  # With the time, the index passes over the waiting links.
        bound, alike = CHALLENGES, ~is_link & (challenges.c.due_at <= now + life)
    counts = sa.select(sa.func.count(), sa.func.count().filter(challenges.c.key == key))
    is_open = challenges.c.state.not_in(ENDED) & (challenges.c.due_at > now)
    in_collection, of_key = connection.execute(counts.where(alike, is_open)).one()
    for holder, count, most in (
        ("A key", of_key, bound.for_key),
        ("A collection", in_collection, bound.for_collection),
    ):
        if count >= most:
            raise LimitReachedError(
                f"{holder} may have {most:,} {bound.name} open at once. "
                "Delete some, or wait until they end."
            )
