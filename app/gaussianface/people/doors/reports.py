"""Store what a door reports: its status, and the visits that it ended by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.people.badges import holder_of
from gaussianface.results.doors import MOST_WARNINGS, DoorVisit
from gaussianface.storage import ledger
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.tables import audit as trail
from gaussianface.storage.tables import door_reports
from gaussianface.times import DAY

OLDEST_SECONDS = 366 * DAY  # An earlier time comes from a clock that was never set.
LONGEST_PROBLEM, LONGEST_VISIT_SECONDS = 300, 3600
UNFINISHED = ("abandoned", "not_started")


class Report(NamedTuple):
    """A row of `door_reports`, without its collection."""

    door: str
    relay: bool
    key: str
    time: float
    status: str
    problem: str | None
    fmr: float | None


def read_reports(connection: sa.Connection) -> list[Report]:
    return [*map(Report._make, connection.execute(sa.select(*door_reports.c[Report._fields])))]


def store_report(database: Database, report: Report, visits: Sequence[DoorVisit]) -> int:
    """Returns how many visits made a new entry in the trail."""
    problem = "".join(c if c.isprintable() else " " for c in report.problem or "")
    row = report._replace(problem=problem[:LONGEST_PROBLEM].strip() or None)._asdict()
    this = (door_reports.c.door == report.door) & (door_reports.c.relay == report.relay)
    with database.writing() as connection:
        heard = connection.scalar(sa.select(door_reports.c.time).where(this))
        write = door_reports.insert() if heard is None else door_reports.update().where(this)
        connection.execute(write.values(row))
        erased = ledger.last_erasure(connection) if visits else 0
        heard = heard or report.time
        return sum(_record(connection, report.key, visit, heard, erased) for visit in visits)


def _record(
    connection: sa.Connection, key: str, visit: DoorVisit, heard: float, erased: float
) -> bool:
    """`heard` is when the door last reported, and `erased` when somebody was last erased."""
    if connection.scalar(sa.select(sa.exists().where(trail.c.visit_id == visit.id))):
        return False
    if not visit.open and _complete_challenges_entry(connection, key, visit):
        return False
    now = now_in(connection)
    stated = visit.time.timestamp() if visit.time else now
    time = stated if now - OLDEST_SECONDS < stated < now else now
    # The door's clock may be wrong, so the visit may be as old as its last report.
    earliest, may_be_erased = min(time, heard), erased > max(0, min(stated, heard))
    seconds = visit.seconds and min(visit.seconds, LONGEST_VISIT_SECONDS)
    facts = audit.TryFacts(visit.reason, visit.warnings, visit.id, seconds, time=time)
    audit.record(
        connection,
        key,
        "identify" if visit.badge is None else "verify",
        _holder_since(connection, visit.badge or "", earliest, may_be_erased),
        audit.DOOR_OPENED if visit.open else audit.DOOR_REFUSED,
        facts=facts,
    )
    return True


def _complete_challenges_entry(connection: sa.Connection, key: str, visit: DoorVisit) -> bool:
    """If the trail has the visit's challenge as unfinished, give that entry the door's reason."""
    if visit.challenge_id is None:
        return False
    chosen = (trail.c.visit_id == visit.challenge_id) & (trail.c.key == key)
    query = sa.select(trail.c.number, trail.c.warnings).where(chosen)
    if not (entry := connection.execute(query.where(trail.c.decision.in_(UNFINISHED))).first()):
        return False
    warnings = sorted([*dict.fromkeys([*entry.warnings, *visit.warnings])][:MOST_WARNINGS])
    completed = {"visit_id": visit.id, "reason": visit.reason, "warnings": warnings}
    connection.execute(trail.update().where(trail.c.number == entry.number).values(completed))
    return True


def _holder_since(
    connection: sa.Connection, badge: str, time: float, may_be_erased: bool
) -> audit.About | None:
    """A report may come days late. It must not name an erased person, or the next holder."""
    try:
        badge = clean_id(badge)
    except InvalidRequestError:
        return None
    as_nobodys = None if may_be_erased else audit.About(badge)
    holder = holder_of(connection, badge)
    if holder is None or holder.created_at > time:
        return as_nobodys
    issued = trail.c.changes.contains("badges") | trail.c.decision.in_(("renamed", "merged"))
    since = sa.exists().where(trail.c.uid == holder.uid, trail.c.time > time, issued)
    return as_nobodys if connection.scalar(sa.select(since)) else audit.About(holder.id, holder.uid)
