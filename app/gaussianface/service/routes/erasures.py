"""The routes that show what was erased."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from gaussianface.results.collections import ErasureList
from gaussianface.service.actions import admin, collections
from gaussianface.service.context import Admin
from gaussianface.service.problems import documented
from gaussianface.service.routes.options import InCollection

LINES = "application/jsonl"
DOWNLOAD = {"Content-Disposition": 'attachment; filename="ledger.jsonl"'}


class ErasureOptions(InCollection):
    subject_id: str
    """The id that the person had. The service keeps only a hash of it."""


router = APIRouter(tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503))


@router.get("/v1/erasures")
async def list_erasures(context: Admin, options: Annotated[ErasureOptions, Query()]) -> ErasureList:
    """When whoever had this id was deleted, withdrew consent, lost a face or left the trail."""
    return await admin.list_erasures(context, options.subject_id)


@router.get(
    "/v1/ledger",
    response_class=Response,
    responses={200: {"content": {LINES: {"schema": {"type": "string", "format": "binary"}}}}},
)
async def ledger(context: Admin) -> Response:
    """Every erasure, suspension and revocation, with no readable id, for `import --ledger`."""
    return Response(await collections.ledger(context), headers=DOWNLOAD, media_type=LINES)
