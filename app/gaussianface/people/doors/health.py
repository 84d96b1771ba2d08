"""Each door's state and advice, from its keys, its reports and its tries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

import sqlalchemy as sa

from gaussianface.access.audit import PASSED
from gaussianface.people.doors import advice
from gaussianface.people.doors.names import KnownDoor, known_doors
from gaussianface.people.doors.refusals import refusing_owners
from gaussianface.people.doors.reports import Report
from gaussianface.people.doors.tries import Period, Try, count_tries, latest_tries
from gaussianface.results.doors import MOST_REASONS, SILENT_SECONDS, Door, DoorState
from gaussianface.storage.database import Database, now_in
from gaussianface.times import DAY, as_datetime

WEEK = 7 * DAY
TRIES_READ = 500  # For the state and the median. The counts cover the whole period.


def list_doors(database: Database, period: Period) -> list[Door]:
    with database.reading() as connection:
        listed = listed_doors(connection, period)
        return [_described(connection, door, tries, period) for door, tries in listed]


def listed_doors(
    connection: sa.Connection, period: Period, most: int = TRIES_READ
) -> Iterator[tuple[KnownDoor, list[Try]]]:
    """Each door that is installed or was heard from in the period, with its latest tries."""
    for door in known_doors(connection):
        tries = latest_tries(connection, door.key_ids, period, most)
        if door.is_installed or tries or any(each.time >= period.since for each in door.reports):
            yield door, tries


def state_of(door: KnownDoor, tries: Sequence[Try], now: float) -> tuple[DoorState, str]:
    """The state, and the advice for everything that is wrong, worst first."""
    working = [key for key in door.named_keys if key.works_at(now)]
    if door.named_keys and not working:
        expired = any(key.revoked_at is None for key in door.named_keys)
        return "down", advice.EXPIRED if expired else advice.REVOKED
    faults = [_fault_in(report, door, now) for report in _current_reports(door, tries)]
    if refusing := refusing_owners(tries):
        faults.append(("attention", advice.for_refusals(refusing)))
    if working and not any(key.works_at(now + WEEK) for key in working):
        faults.append(("attention", advice.EXPIRING))
    if worst_first := sorted(filter(None, faults), key=lambda each: each[0] != "down"):
        return worst_first[0][0], " ".join(words for _, words in worst_first)
    return "ok" if tries else "new", ""


def _current_reports(door: KnownDoor, tries: Sequence[Try]) -> Iterator[Report]:
    """Without those of a device that has been taken out of use."""
    revoked = {key.id for key in door.named_keys if key.revoked_at is not None}
    for report in sorted(door.reports, key=lambda each: each.relay):
        if report.relay:
            retired = report.key in revoked
        else:  # Its successor sends tries, and no reports.
            later = [each for each in tries if each.time > report.time + SILENT_SECONDS]
            retired = report.key in revoked and bool(later)
        if not retired:
            yield report


def _fault_in(report: Report, door: KnownDoor, now: float) -> tuple[DoorState, str] | None:
    whose = f"{advice.RELAY} " if report.relay else ""
    if report.status != "offline" and now - report.time > SILENT_SECONDS:
        refused = any(key.id == report.key and not key.works_at(now) for key in door.named_keys)
        return "down", whose + (advice.OLD_KEY if refused else advice.SILENT)
    if report.status == "online":
        return None
    state: DoorState = "attention" if report.status in advice.STILL_WORKING else "down"
    return state, whose + advice.for_status(report.status, report.problem)


def _described(
    connection: sa.Connection, door: KnownDoor, tries: Sequence[Try], period: Period
) -> Door:
    total, reasons = 0, Counter[str]()
    for decision, reason, count in count_tries(connection, door.key_ids, period):
        total += count
        if decision not in PASSED:
            reasons[reason] += count
    state, words = state_of(door, tries, now_in(connection))
    seconds = [each.seconds for each in tries if each.passed and each.seconds is not None]
    judged = next((each for each in reversed(tries) if each.threshold is not None), None)
    asked = next((report.fmr for report in door.reports if report.fmr), None)
    heard = [report.time for report in door.reports if not report.relay]
    return Door(
        name=door.name,
        state=state,
        advice=words,
        tries=total,
        refused=reasons.total(),
        reasons=dict(reasons.most_common(MOST_REASONS)),
        median_seconds=round(median(seconds), 3) if seconds else None,
        fmr=judged.fmr if judged else asked,
        threshold=judged.threshold if judged else None,
        last_seen=as_datetime(max([*heard, *(each.time for each in tries)], default=None)),
        key_ids=sorted(door.key_ids),
    )
