"""For migration 0005: find the person behind each entry of a trail that names only ids.

The trail is read backwards, starting from who has each id today. A deletion gives the id to a
person who is gone, and a change of id or a merge hands it to whoever went on under the other id.
"""

import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

NAMESPACE = uuid.UUID("5b1f6c0e-7a52-4d0b-9c3e-6f2a8d4e1b07")
ROWS_AT_ONCE = 5000

_EARLIER = sa.text(f"""
    SELECT number, collection, time, key, action, subject_id, decision, request_id FROM audit
    WHERE number < :before ORDER BY number DESC LIMIT {ROWS_AT_ONCE}
""")
_ASSIGN = sa.text("UPDATE audit SET uid = :uid WHERE number = :number")


class Holder(NamedTuple):
    uid: str
    created_at: float | None = None
    """Unknown for somebody who was deleted or merged."""

    def owns(self, entry: Any) -> bool:
        """A try may have named the id before they had it."""
        if self.created_at is None:
            return bool(entry.decision != "not_found")
        return bool(entry.time >= self.created_at)


def uid_from(moment: float, name: str = "") -> str:
    return str(uuid.uuid5(NAMESPACE, f"{float(moment).hex()}/{name}"))


def assign_entries(connection: sa.Connection) -> None:
    """Set `audit.uid`. The subjects must have theirs already."""
    today = connection.execute(sa.text("SELECT collection, id, uid, created_at FROM subjects"))
    holders = {(row.collection, row.id): Holder(row.uid, row.created_at) for row in today}
    # A change of id or a merge is two entries in a row: the old id's, and then the new one's.
    second: Any = None
    successor: Holder | None = None
    for batch in _newest_first(connection):
        owned = []
        for entry in batch:
            place = entry.collection, entry.subject_id
            is_first = second is not None and _are_one_change(entry, second)
            if is_first and successor:
                holders[place] = successor if entry.action == "update" else Holder(successor.uid)
            elif entry.action in ("delete", "expire") and entry.subject_id:
                holders[place] = Holder(uid_from(entry.time, entry.subject_id))
            holder = holders.get(place) if entry.subject_id else None
            if holder and holder.owns(entry):
                owned.append({"number": entry.number, "uid": holder.uid})
            second = None
            if entry.decision in ("renamed", "merged") and not is_first:
                second, successor = entry, holder
                if entry.decision == "renamed":
                    holders.pop(place, None)
        if owned:
            connection.execute(_ASSIGN, owned)


def _newest_first(connection: sa.Connection) -> Iterator[list[Any]]:
    before = 2**62
    while batch := [*connection.execute(_EARLIER, {"before": before})]:
        yield batch
        before = batch[-1].number


def _are_one_change(old: Any, new: Any) -> bool:
    """Callers may reuse a request id, so the entries' kinds must fit too."""
    fits = old.decision == "renamed" if new.decision == "renamed" else old.action == "delete"
    same = [getattr(old, n) == getattr(new, n) for n in ("collection", "key", "request_id")]
    return bool(fits) and all(same)
