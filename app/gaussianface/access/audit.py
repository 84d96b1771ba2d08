"""Write and filter the audit trail."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access.deliveries import queue_entry
from gaussianface.access.visits import current_visit
from gaussianface.monitoring.logs import request_id
from gaussianface.results.subjects import Action
from gaussianface.storage.database import now_in
from gaussianface.storage.keys import OF_ONE_COLLECTION, name_of
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.subjects import SubjectRow, in_callers_groups, subject_named
from gaussianface.storage.tables import accounts, audit, erasures, keys, subjects

COMMON = 5000  # Entries. Counting stops here, when filters are ranked by rarity.
ROUNDING = 5e-7  # Seconds. Replies round times to microseconds, and callers filter by those.
REFUSED = "refused"  # As a filter's decision: any try that did not admit.
TRIES = ("verify", "identify", "enrol")  # An enrolment has a decision only if it was refused.
BADGE_ALONE = "badge_alone"
DOOR_OPENED, DOOR_REFUSED = "door_opened", "door_refused"  # The only decisions that a door reports.
ADMITTED = ("match", BADGE_ALONE, DOOR_OPENED)
PASSED = (*ADMITTED, "live")
# Entries about the whole service. The trail of `default` holds them, but not for its own admins.
OF_SERVICE = ("collection_deleted", "webhook_created", "webhook_deleted", "calibration_removed")
NEWEST_FIRST = audit.c.time.desc(), audit.c.number.desc()

# An admin who is bound to no collection acts in this one with a key that `default` holds.
_ALL_KEYS = of_all_collections(keys)
_ENTRIES = sa.select(audit, name_of(audit.c.key).label("key_name"))


class About(NamedTuple):
    """Whom an entry is about, where their row is not at hand."""

    id: str | None
    uid: str | None = None


class TryFacts(NamedTuple):
    """How a try went, as `AuditEntry` explains it. `current_visit` gives what is left out."""

    reason: str | None = None
    warnings: Sequence[str] = ()
    visit_id: str | None = None
    seconds: float | None = None
    fmr: float | None = None
    threshold: float | None = None
    time: float | None = None


NO_FACTS = TryFacts()


class AuditFilter(NamedTuple):
    """An entry must meet all that are given. Times are seconds since 1970, and both count."""

    subject_id: str | None = None
    """The entries that name this id, and all those of whoever has it now."""
    key: str | None = None
    """A key's id or a named key's name."""
    decision: Sequence[str] = ()
    """Any of these."""
    action: str | None = None
    since: float | None = None
    until: float | None = None
    uid: str | None = None
    with_service: bool = False
    """Whether to include the entries about the whole service, and about its operators' keys."""


def record(
    connection: sa.Connection,
    key: str,
    action: Action,
    subject: SubjectRow | About | None,
    decision: str | None = None,
    model: str | None = None,
    score: float | None = None,
    changes: str | None = None,
    facts: TryFacts = NO_FACTS,
) -> None:
    entry = {"key": key, "action": action, "decision": decision}
    more = {
        "subject_id": subject.id if subject else None,
        "uid": subject.uid if subject else None,
        "model": model,
        "score": score,
        "time": facts.time or now_in(connection),
        "request_id": request_id.get(),
    }
    if action in TRIES and decision:
        facts = facts._replace(reason=facts.reason or (None if decision in PASSED else decision))
        if visit := current_visit.get():
            seconds = round(max(0, now_in(connection) - visit.began), 3)
            facts = facts._replace(visit_id=visit.id, seconds=seconds)
        more = facts._asdict() | more
    made = connection.execute(audit.insert(), entry | more | {"changes": changes})
    assert made.inserted_primary_key
    queue_entry(connection, made.inserted_primary_key.number, action, decision in OF_SERVICE)


def record_refusal(
    connection: sa.Connection, key: str, action: Action, subject_id: str | None, code: str
) -> None:
    subject = None if subject_id is None else subject_named(connection, subject_id)
    if subject and current_scope().expected.fits(subject.uid, subject.created_at):
        record(connection, key, action, subject, code)
    else:
        record_unknown(connection, key, action, subject_id, code)


def record_unknown(
    connection: sa.Connection, key: str, action: Action, named: str | None, code: str
) -> None:
    """Record a try that named an id or a badge which is nobody's.

    A try that was under way when its subject was erased must not write the id back.
    """
    if named and connection.scalar(
        sa.select(sa.exists().where(erasures.c.digest == _digest(named)))
    ):
        named = None
    record(connection, key, action, About(named), code)


def about_callers_groups() -> sa.ColumnElement[bool]:
    """Whether an entry is about somebody who is in one of the caller's groups now."""
    return audit.c.uid.in_(sa.select(subjects.c.uid).where(in_callers_groups()))


def read_entries(
    connection: sa.Connection, chosen: AuditFilter, limit: int, cursor: int | None
) -> Sequence[Any]:
    """Rows of `audit` with their `key_name`, newest first, after the row numbered `cursor`."""
    conditions = _conditions(connection, chosen)
    if current_scope().groups is not None:
        conditions.append(about_callers_groups())
    if not chosen.with_service:
        decision = sa.func.coalesce(audit.c.decision, "")
        operators = sa.select(keys.c.id).where(~OF_ONE_COLLECTION)
        conditions += [decision.not_in(OF_SERVICE), decision.not_in(operators)]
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
    """As `read_entries`, for all of one subject's entries. It names keys, but no other person."""
    name = sa.select(_ALL_KEYS.c.name).where(_ALL_KEYS.c.id == audit.c.key).scalar_subquery()
    entries = sa.select(audit, name.label("key_name"))
    query = entries.where(audit.c.uid == subject.uid).order_by(*NEWEST_FIRST)
    return connection.execute(query).all()


def block_rewriting(connection: sa.Connection, subject_id: str) -> None:
    """Keep the tries that are under way from writing an erased id back."""
    digest = _digest(subject_id)
    connection.execute(erasures.delete().where(erasures.c.digest == digest))
    connection.execute(erasures.insert().values(digest=digest, time=now_in(connection)))


def _conditions(connection: sa.Connection, chosen: AuditFilter) -> list[sa.ColumnElement[bool]]:
    # In this order, each column's index also holds the later ones, but for the first two's.
    wanted: dict[str, list[str]] = {}
    more: list[sa.ColumnElement[bool]] = []
    if chosen.uid is not None:
        wanted["uid"] = [chosen.uid]
    if chosen.subject_id is not None:
        holder = subject_named(connection, chosen.subject_id)
        if holder and _has_entries_under_other_ids(connection, holder):
            numbers = sa.select(audit.c.number).correlate(None)
            either = audit.c.subject_id == holder.id, audit.c.uid == holder.uid
            more.append(audit.c.number.in_(sa.union(*map(numbers.where, either))))
        else:
            wanted["subject_id"] = [chosen.subject_id]
    if chosen.key is not None:
        with_name = sa.select(_ALL_KEYS.c.id).where(_ALL_KEYS.c.name == chosen.key)
        own = _ALL_KEYS.c.collection.in_((0, current_scope().collection))
        people = sa.select(accounts.c.id).where(accounts.c.name == chosen.key)
        named = [*connection.scalars(with_name.where(own)), *connection.scalars(people)]
        used_as_id = connection.scalar(sa.select(sa.exists().where(audit.c.key == chosen.key)))
        wanted["key"] = [*named, chosen.key] if used_as_id or not named else named
    if REFUSED in chosen.decision:
        refused = (audit.c.action + "").in_(TRIES) & audit.c.decision.not_in(PASSED)
        more.append(refused | (audit.c.decision + "").in_(chosen.decision))
    elif chosen.decision:
        wanted["decision"] = [*chosen.decision]
    if chosen.action is not None:
        wanted["action"] = [chosen.action]
    return [*_equalities(connection, wanted), *more]


def _has_entries_under_other_ids(connection: sa.Connection, subject: SubjectRow) -> bool:
    others = sa.exists().where(audit.c.uid == subject.uid, audit.c.subject_id != subject.id)
    return bool(connection.scalar(sa.select(others)))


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
