"""The routes for the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse

from gaussianface.results.keys import TrailKeyList
from gaussianface.results.subjects import AuditPage
from gaussianface.service.actions import admin
from gaussianface.service.context import Admin
from gaussianface.service.problems import documented
from gaussianface.service.routes.accept import prefers
from gaussianface.service.routes.admin_options import AuditOptions
from gaussianface.service.routes.options import InCollection

CSV = "text/csv"
DOWNLOAD = {"Content-Disposition": 'attachment; filename="audit.csv"'}

router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503))


@router.get(
    "/v1/audit",
    response_model=AuditPage,
    responses={200: {"content": {CSV: {"schema": {"type": "string"}}}}},
)
async def audit_trail(
    context: Admin,
    options: Annotated[AuditOptions, Query()],
    accept: Annotated[str, Header()] = "application/json",
) -> AuditPage | StreamingResponse:
    """Newest first: a page of JSON, or with `Accept: text/csv` every matching entry."""
    if not prefers(accept, CSV, "application/json"):
        return await admin.read_trail(context, **options.model_dump())
    pieces = await admin.trail_as_csv(context, **options.model_dump(exclude={"limit", "cursor"}))
    return StreamingResponse(pieces, headers=DOWNLOAD, media_type=CSV)


@router.get("/v1/audit/keys")
async def trail_keys(context: Admin, _: Annotated[InCollection, Query()]) -> TrailKeyList:
    """The keys that the trail can be filtered by, revoked and configured ones included."""
    return await admin.trail_keys(context)
