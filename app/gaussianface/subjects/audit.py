"""Write, filter and erase the audit trail."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.monitoring.logs import request_id
from gaussianface.results.subjects import Action
from gaussianface.subjects.storage.database import ROWS_A_BATCH, Database, count_change
from gaussianface.subjects.storage.tables import audit, erasures, keys, subjects

COMMON = 5000  # Entries. Counting stops here, when filters are ranked by rarity.
ROUNDING = 5e-7  # Seconds. Replies round times to microseconds, and callers filter by those.


class AuditFilter(NamedTuple):
    """An entry must meet all that are given. Times are seconds since 1970, and both count."""

    subject_id: str | None = None
    key: str | None = None
    """A key's id or a named key's name."""
    decision: str | None = None
    action: str | None = None
    since: float | None = None
    until: float | None = None


def record(
    connection: sa.Connection,
    key: str,
    action: Action,
    subject_id: str | None,
    decision: str | None = None,
    model: str | None = None,
    score: float | None = None,
) -> None:
    entry = {"key": key, "action": action, "subject_id": subject_id, "decision": decision}
    more = {"model": model, "score": score, "time": time.time(), "request_id": request_id.get()}
    connection.execute(audit.insert(), entry | more)


def record_refusal(
    connection: sa.Connection, key: str, action: Action, subject_id: str | None, code: str
) -> None:
    """A try that was under way when its subject was erased must not write the id back."""
    if subject_id is not None:
        erased = sa.exists().where(erasures.c.digest == _digest(subject_id))
        enrolled_again = sa.exists().where(subjects.c.id == subject_id)
        if connection.scalar(sa.select(erased & ~enrolled_again)):
            subject_id = None
    record(connection, key, action, subject_id, code)


def read_entries(
    connection: sa.Connection, chosen: AuditFilter, limit: int, cursor: int | None
) -> Sequence[Any]:
    """Rows of `audit` with their `key_name`, newest first, after the row numbered `cursor`."""
    conditions = _equalities(connection, chosen)
    if chosen.since is not None:
        conditions.append(audit.c.time >= chosen.since - ROUNDING)
    until = None if chosen.until is None else chosen.until + ROUNDING
    if cursor is not None:
        # If retention has removed that row, it has removed all the older ones too.
        start = sa.select(audit.c.time).where(audit.c.number >= cursor).order_by(audit.c.number)
        if (last := connection.scalar(start.limit(1))) is not None:
            until = last if until is None else min(until, last)
            conditions.append((audit.c.time < last) | (audit.c.number < cursor))
    if until is not None:
        conditions.append(audit.c.time <= until)
    key_name = sa.select(keys.c.name).where(keys.c.id == audit.c.key).scalar_subquery()
    query = sa.select(audit, key_name.label("key_name")).where(*conditions)
    newest_first = audit.c.time.desc(), audit.c.number.desc()
    return connection.execute(query.order_by(*newest_first).limit(limit)).all()


def begin_erasure(connection: sa.Connection, subject_id: str) -> int | None:
    """Keep tries under way from writing the id. Returns the last entry that holds it, if any."""
    digest = _digest(subject_id)
    connection.execute(erasures.delete().where(erasures.c.digest == digest))
    connection.execute(erasures.insert().values(digest=digest, time=time.time()))
    last = sa.select(sa.func.max(audit.c.number + 0)).where(audit.c.subject_id == subject_id)
    number: int | None = connection.scalar(last)
    return number


def erase(database: Database, subject_id: str, last: int) -> None:
    """Take the id out of the entries up to the one numbered `last`."""
    # Adding 0, here and above, keeps the databases to the index on `subject_id`.
    named = sa.select(audit.c.number).where(
        audit.c.subject_id == subject_id, audit.c.number + 0 <= last
    )
    update = audit.update().where(audit.c.number.in_(named.limit(ROWS_A_BATCH)))

    def batch(connection: sa.Connection) -> bool:
        count_change(connection, removes=True)
        return connection.execute(update.values(subject_id=None)).rowcount == ROWS_A_BATCH

    database.in_batches(batch)


def _equalities(connection: sa.Connection, chosen: AuditFilter) -> list[sa.ColumnElement[bool]]:
    # In this order, each column's index also holds the later ones, but for `subject_id`'s.
    names = ("subject_id", "key", "decision", "action")
    wanted = {name: [value] for name in names if (value := getattr(chosen, name)) is not None}
    if chosen.key is not None:
        named = [*connection.scalars(sa.select(keys.c.id).where(keys.c.name == chosen.key))]
        used_as_id = connection.scalar(sa.select(sa.exists().where(audit.c.key == chosen.key)))
        wanted["key"] = named + wanted["key"] if used_as_id or not named else named
    plain = {name: audit.c[name].in_(values) for name, values in wanted.items()}
    if len(wanted) < 2:
        return [*plain.values()]
    if connection.dialect.name != "sqlite":
        if len(wanted.get("key", ())) < 2:  # Several keys' entries must be merged by time.
            # PostgreSQL expects two common values to meet often, and would read the whole trail
            # in order of time if they never do. This leaves it the filters' own indexes.
            connection.exec_driver_sql("SET LOCAL enable_incremental_sort = off")
        return [*plain.values()]
    # SQLite keeps no statistics. Plus signs leave it only the index of the rarest filter.
    rarest = min(plain, key=lambda name: _count_up_to_common(connection, plain[name]))
    others = [sa.literal_column(f"+audit.{n}").in_(v) for n, v in wanted.items() if n != rarest]
    return [plain[rarest], *others]


def _count_up_to_common(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> int:
    some = sa.select(audit.c.number).where(condition).limit(COMMON).subquery()
    return connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()


def _digest(subject_id: str) -> str:
    return hashlib.sha256(subject_id.encode()).hexdigest()
