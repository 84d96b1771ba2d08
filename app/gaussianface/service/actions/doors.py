"""What a door asks of the service beside its tries, and what an admin reads about doors."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from gaussianface.access import pairing
from gaussianface.errors import ConflictError, ForbiddenError, InvalidRequestError
from gaussianface.people.doors.acceptance import acceptance_figures
from gaussianface.people.doors.decisions import decisions_after
from gaussianface.people.doors.health import WEEK, list_doors
from gaussianface.people.doors.reports import Report, store_report
from gaussianface.people.doors.tries import Period
from gaussianface.results.doors import (
    LATE_SECONDS,
    Acceptance,
    BadgeAnswer,
    DoorDecisions,
    DoorList,
    DoorReceipt,
    DoorVisit,
    PairedKey,
    Pairing,
)
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.actions.keys import create_key
from gaussianface.service.actions.refusals import recording_refusals
from gaussianface.service.context import Context
from gaussianface.service.state import Service
from gaussianface.storage.scope import Expected
from gaussianface.times import as_datetime, parse_time

TABLET_FMR = 1e-4
POLLS, POLL_SECONDS = 20, 0.1


async def present_badge(context: Context, badge: str, shown_at: datetime | None) -> BadgeAnswer:
    """The only way in without a face. No verdict and no challenge looks at `badge_alone`."""
    service, key = context.service, context.caller.name
    holder = await service.in_database(context.collection.verification.holder, key, badge)
    context = context.expecting(Expected(holder.uid))
    async with recording_refusals(context, "verify", holder.id):
        # A tablet's lock opens on the trail's entry, even if the tablet has long given up.
        if shown_at and service.clock() > shown_at.timestamp() + LATE_SECONDS:
            raise ConflictError("The badge arrived too late. Show it again.", "shown_at")
        admit = context.collection.verification.admit_by_badge
        admitted = await service.in_database(admit, key, holder.id, badge)
    return BadgeAnswer(admitted=admitted, subject_id=holder.id, uid=holder.uid)


async def take_report(
    context: Context,
    status: str,
    problem: str | None,
    fmr: float | None,
    relay: bool,
    visits: Sequence[DoorVisit],
) -> DoorReceipt:
    service, caller = context.service, context.caller
    # A challenge that an outage left open would otherwise enter the trail later, as a second try.
    if left := [visit.challenge_id for visit in visits if visit.challenge_id]:
        await service.in_database(context.challenges.abandon, caller.name, left)
    door = caller.door_name or caller.name
    report = Report(door, relay, caller.name, service.clock(), status, problem, fmr)
    recorded = await service.in_database(store_report, context.collection.database, report, visits)
    return DoorReceipt(recorded=recorded, time=as_datetime(service.clock()))


async def read_doors(context: Context, since: str | None) -> DoorList:
    period = _period(context, since, None)
    return DoorList(doors=await as_admin(context, list_doors, context.collection.database, period))


async def read_acceptance(context: Context, since: str | None, until: str | None) -> Acceptance:
    period = _period(context, since, until)
    return Acceptance(
        since=as_datetime(period.since),
        until=as_datetime(period.until),
        model=context.service.card.id,
        doors=await as_admin(context, acceptance_figures, context.collection.store, period),
    )


async def begin_pairing(context: Context, name: str, **limits: Any) -> Pairing:
    """Make a tablet's key. It takes no photos, since anybody can touch a tablet."""
    limits["max_fmr"] = limits["max_fmr"] or min(TABLET_FMR, context.caller.max_fmr or 1)
    collection = context.collection
    key = await create_key(context, name, "door", collection.id, challenge_only=True, **limits)
    code = await as_admin(context, pairing.replace_secret_by_code, collection.database, key.key_id)
    end = as_datetime(key.created_at.timestamp() + pairing.PAIRING_SECONDS)
    return Pairing(code=code, expires_at=end, key_id=key.key_id)


async def finish_pairing(service: Service, code: str) -> PairedKey:
    name, secret = await service.in_admin_thread(pairing.redeem, service.database, code)
    return PairedKey(name=name, key=secret)


async def wait_for_decisions(context: Context, cursor: int | None) -> DoorDecisions:
    """It asks the database again and again, since another replica may decide."""
    if context.caller.role != "door" or (door := context.caller.door_name) is None:
        raise ForbiddenError("This needs a door's key with the same name as the tablet's.")
    read, asked = context.service.in_database, context.service.clock()
    database = context.collection.database
    for _ in range(POLLS):
        found = await read(decisions_after, database, door, context.caller.name, cursor, asked)
        if found.decisions or cursor is None:
            break
        await asyncio.sleep(POLL_SECONDS)
    return found


def _period(context: Context, since: str | None, until: str | None) -> Period:
    zone, end = context.service.settings.zone, context.service.clock()
    if until is not None:
        end = parse_time(until, zone, "until", end=True)
    start = end - WEEK if since is None else parse_time(since, zone, "since", end=False)
    if until is not None and start > end:
        raise InvalidRequestError("since is later than until.", "since")
    return Period(max(0, start), end)
