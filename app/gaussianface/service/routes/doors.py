"""The routes for doors."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import AwareDatetime, Field

from gaussianface.ids import clean_id
from gaussianface.results.doors import (
    MOST_VISITS,
    Acceptance,
    BadgeAnswer,
    Code,
    DoorDecisions,
    DoorList,
    DoorReceipt,
    DoorVisit,
    PairedKey,
    Pairing,
)
from gaussianface.results.subjects import Cursor
from gaussianface.service.actions import doors
from gaussianface.service.context import Admin, AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Body, Text
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.routes.options import InCollection
from gaussianface.service.state import ServiceDependency

MOST_REPORT_BYTES = 2**18


class PresentedBadge(Body):
    badge: str
    shown_at: AwareDatetime | None = None
    """By the service's clock, which a report's receipt gives. A late badge gets `conflict`."""


class DoorReport(Body):
    status: Code
    """`online`, or what is wrong, such as `camera_down`."""
    problem: str | None = None
    """The cause, in a sentence for admins."""
    fmr: float | None = Field(None, gt=0, lt=1)
    """The false-match rate that the door asks for."""
    relay: bool = Field(False, strict=True)
    """Whether this comes from the command that opens a tablet's lock."""
    visits: list[DoorVisit] = Field(default_factory=list, max_length=MOST_VISITS)


class PairingRequest(Body):
    name: str
    """The door's."""
    groups: list[str] | None = Field(None, min_length=1)
    """The tablet admits only the members of these groups."""
    badge_only: bool = Field(False, strict=True)
    """The tablet needs a badge, and never searches."""
    max_fmr: float | None = Field(None, gt=0, lt=1)
    """By default 1e-4."""


class TypedCode(Body):
    code: Text


class DoorsOptions(InCollection):
    since: str | None = None
    """An RFC 3339 time, or a date for the start of that day. By default the period is a week."""


class AcceptanceOptions(DoorsOptions):
    until: str | None = None
    """An RFC 3339 time, or a date for the end of that day. By default now."""


class DecisionsOptions(InCollection):
    cursor: Cursor | None = Field(None, ge=0, lt=2**53)
    """The last reply's `next`. The first request has none, and gets no decisions."""


PAIRING, CODE = JsonBody(PairingRequest), JsonBody(TypedCode)
BADGE, REPORT = JsonBody(PresentedBadge), JsonBody(DoorReport, MOST_REPORT_BYTES)

router = APIRouter(tags=["Doors"], responses=documented(401, 403, 404, 422, 500, 503))


@router.get("/v1/doors")
async def list_doors(context: Admin, options: Annotated[DoorsOptions, Query()]) -> DoorList:
    """Say for each door whether anything needs doing, and what."""
    return await doors.read_doors(context, options.since)


@router.get("/v1/doors/acceptance")
async def acceptance(context: Admin, options: Annotated[AcceptanceOptions, Query()]) -> Acceptance:
    """Each door's pass rate, time to open, reasons and thresholds, with 95% intervals."""
    return await doors.read_acceptance(context, options.since, options.until)


@router.post("/v1/doors/badge", **BADGE.described(409, 429))
async def present_badge(
    context: AnyRole,
    _: Annotated[InCollection, Query()],
    body: Annotated[PresentedBadge, Depends(BADGE)],
) -> BadgeAnswer:
    """Admit a holder who has `badge_alone`, or name the holder whose face is needed."""
    return await doors.present_badge(context, clean_id(body.badge, "badge"), body.shown_at)


@router.post("/v1/doors/reports", **REPORT.described())
async def report_door(
    context: AnyRole,
    _: Annotated[InCollection, Query()],
    body: Annotated[DoorReport, Depends(REPORT)],
) -> DoorReceipt:
    """Say that the key's door is alive, what is wrong, and which visits it ended by itself."""
    return await doors.take_report(context, **dict(body))


@router.post("/v1/doors/pairings", status_code=201, **PAIRING.described(409))
async def begin_pairing(
    context: Admin,
    _: Annotated[InCollection, Query()],
    body: Annotated[PairingRequest, Depends(PAIRING)],
) -> Pairing:
    """Make a tablet's key, and a code that fetches it once within ten minutes."""
    return await doors.begin_pairing(context, **dict(body))


@router.post("/v1/doors/pair", **CODE.described())
async def finish_pairing(
    service: ServiceDependency, body: Annotated[TypedCode, Depends(CODE)]
) -> PairedKey:
    """Exchange a code for its key. This needs no key."""
    return await doors.finish_pairing(service, body.code)


@router.get("/v1/doors/decisions")
async def door_decisions(
    context: AnyRole, options: Annotated[DecisionsOptions, Query()]
) -> DoorDecisions:
    """Wait up to two seconds for a decision at the tablet that has this key's name."""
    return await doors.wait_for_decisions(context, options.cursor)
