"""The routes for doors."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from gaussianface.ids import clean_id
from gaussianface.results.doors import MOST_VISITS, BadgeAnswer, Code, DoorReceipt, DoorVisit
from gaussianface.service.actions import doors
from gaussianface.service.context import AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Body
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.routes.options import InCollection

MOST_REPORT_BYTES = 2**18


class PresentedBadge(Body):
    badge: str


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


BADGE, REPORT = JsonBody(PresentedBadge), JsonBody(DoorReport, MOST_REPORT_BYTES)

router = APIRouter(tags=["Doors"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/doors/badge", **BADGE.described(429))
async def present_badge(
    context: AnyRole,
    _: Annotated[InCollection, Query()],
    body: Annotated[PresentedBadge, Depends(BADGE)],
) -> BadgeAnswer:
    """Admit a holder who has `badge_alone`, or name the holder whose face is needed."""
    return await doors.present_badge(context, clean_id(body.badge, "badge"))


@router.post("/v1/doors/reports", **REPORT.described())
async def report_door(
    context: AnyRole,
    _: Annotated[InCollection, Query()],
    body: Annotated[DoorReport, Depends(REPORT)],
) -> DoorReceipt:
    """Say that the key's door is alive, what is wrong, and which visits it ended by itself."""
    return await doors.take_report(context, **dict(body))
