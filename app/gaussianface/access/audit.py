"""Write and filter the audit trail."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access.deliveries import queue_entry
from gaussianface.monitoring.logs import request_id
from gaussianface.results.subjects import Action
from gaussianface.storage.database import now_in
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.subjects import SubjectRow, in_callers_groups
from gaussianface.storage.tables import audit, erasures, former_ids, keys, subjects

COMMON = 5000  # Entries. Counting stops here, when filters are ranked by rarity.
ROUNDING = 5e-7  # Seconds. Replies round times to microseconds, and callers filter by those.
REFUSED = "refused"  # As a filter's decision: any try that did not admit.
TRIES = ("verify", "identify", "enrol")  # An enrolment has a decision only if it was refused.
NEWEST_FIRST = audit.c.time.desc(), audit.c.number.desc()

# An admin who is bound to no collection acts in this one with a key that `default` holds.
_ALL_KEYS = of_all_collections(keys)
_KEY_NAME = sa.select(_ALL_KEYS.c.name).where(_ALL_KEYS.c.id == audit.c.key).scalar_subquery()
_ENTRIES = sa.select(audit, _KEY_NAME.label("key_name"))


class AuditFilter(NamedTuple):
    """An entry must meet all that are given. Times are seconds since 1970, and both count."""

    subject_id: str | None = None
    """Also finds that subject's entries under their former ids."""
    key: str | None = None
    """A key's id or a named key's name."""
    decision: Sequence[str] = ()
    """Any of these."""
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
    changes: str | None = None,
) -> None:
    entry = {"key": key, "action": action, "subject_id": subject_id, "decision": decision}
    more = {
        "model": model,
        "score": score,
        "time": now_in(connection),
        "request_id": request_id.get(),
    }
    made = connection.execute(audit.insert(), entry | more | {"changes": changes})
    assert made.inserted_primary_key
    queue_entry(connection, made.inserted_primary_key.number, action)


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
    conditions = _conditions(connection, chosen)
    if current_scope().groups is not None:
        members = sa.select(subjects.c.id).where(in_callers_groups())
        conditions.append(audit.c.subject_id.in_(members))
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
    query = _ENTRIES.where(*conditions).order_by(*NEWEST_FIRST)
    return connection.execute(query.limit(limit)).all()


def history(connection: sa.Connection, subject: SubjectRow) -> Sequence[Any]:
    """As `read_entries`, for all of one subject's entries under each id while they had it."""
    former = _former_ids(connection, subject.id)
    present = (audit.c.subject_id == subject.id) & (
        audit.c.time >= (subject.id_since or subject.created_at)
    )
    ids = audit.c.subject_id.in_([subject.id, *(each.id for each in former)])
    query = _ENTRIES.where(ids, sa.or_(present, *map(_while_held, former)))
    return sorted(connection.execute(query), key=lambda row: (row.time, row.number), reverse=True)


def block_rewriting(connection: sa.Connection, subject_id: str) -> None:
    """Keep the tries that are under way from writing an erased id back."""
    digest = _digest(subject_id)
    connection.execute(erasures.delete().where(erasures.c.digest == digest))
    connection.execute(erasures.insert().values(digest=digest, time=now_in(connection)))


def _former_ids(connection: sa.Connection, subject_id: str) -> Sequence[Any]:
    query = sa.select(former_ids).join(subjects).where(subjects.c.id == subject_id)
    return connection.execute(query).all()


def _while_held(former: Any) -> sa.ColumnElement[bool]:
    return sa.and_(
        audit.c.subject_id == former.id, audit.c.time.between(former.since, former.until)
    )


def _conditions(connection: sa.Connection, chosen: AuditFilter) -> list[sa.ColumnElement[bool]]:
    # In this order, each column's index also holds the later ones, but for `subject_id`'s.
    wanted: dict[str, list[str]] = {}
    more = []
    if chosen.subject_id is not None:
        former = _former_ids(connection, chosen.subject_id)
        wanted["subject_id"] = [chosen.subject_id, *(each.id for each in former)]
        if former:
            more.append(sa.or_(audit.c.subject_id == chosen.subject_id, *map(_while_held, former)))
    if chosen.key is not None:
        with_name = sa.select(_ALL_KEYS.c.id).where(_ALL_KEYS.c.name == chosen.key)
        own = _ALL_KEYS.c.collection.in_((0, current_scope().collection))
        named = [*connection.scalars(with_name.where(own))]
        used_as_id = connection.scalar(sa.select(sa.exists().where(audit.c.key == chosen.key)))
        wanted["key"] = [*named, chosen.key] if used_as_id or not named else named
    if REFUSED in chosen.decision:
        refused = (audit.c.action + "").in_(TRIES) & audit.c.decision.not_in(("match", "live"))
        more.append(refused | (audit.c.decision + "").in_(chosen.decision))
    elif chosen.decision:
        wanted["decision"] = [*chosen.decision]
    if chosen.action is not None:
        wanted["action"] = [chosen.action]
    return [*_equalities(connection, wanted), *more]


def _equalities(
    connection: sa.Connection, wanted: dict[str, list[str]]
) -> list[sa.ColumnElement[bool]]:
    """That each column has one of its wanted values, written so that the best index is used."""
    plain = {name: audit.c[name].in_(values) for name, values in wanted.items()}
    if len(wanted) < 2:
        return [*plain.values()]
    if connection.dialect.name != "sqlite":
        if max(map(len, wanted.values())) < 2:  # Several values' entries must be merged by time.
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
