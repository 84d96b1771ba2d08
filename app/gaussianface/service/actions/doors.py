"""What a door asks of the service beside its tries, and what an admin reads about doors."""

from collections.abc import Sequence

from gaussianface.people.doors.reports import Report, store_report
from gaussianface.results.doors import BadgeAnswer, DoorReceipt, DoorVisit
from gaussianface.service.actions.refusals import recording_refusals
from gaussianface.service.context import Context
from gaussianface.storage.scope import Expected


async def present_badge(context: Context, badge: str) -> BadgeAnswer:
    """The only way in without a face. No verdict and no challenge looks at `badge_alone`."""
    service, key = context.service, context.caller.name
    holder = await service.in_database(context.collection.verification.holder, key, badge)
    context = context.expecting(Expected(holder.uid))
    async with recording_refusals(context, "verify", holder.id):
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
    door = caller.key_name or caller.name
    report = Report(door, relay, caller.name, service.clock(), status, problem, fmr)
    recorded = await service.in_database(store_report, context.collection.database, report, visits)
    return DoorReceipt(recorded=recorded)
