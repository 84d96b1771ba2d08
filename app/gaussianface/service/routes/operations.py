"""Probes and metrics."""

from contextlib import suppress
from typing import Literal

from anyio import move_on_after
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from gaussianface.errors import ForbiddenError, GaussianFaceError, UnavailableError
from gaussianface.service.auth import AnyKey
from gaussianface.service.problems import documented
from gaussianface.service.state import ServiceDependency

DOORS_SECONDS = 5

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["alive", "ready"]


@router.get("/healthz")
async def healthz() -> Health:
    """The process is alive."""
    return Health(status="alive")


@router.get("/readyz", responses=documented(503))
async def readyz(service: ServiceDependency) -> Health:
    """A worker has the models loaded and warm. The database does not count: pairs need none."""
    if not service.pool.warm:
        raise UnavailableError("No worker is ready yet.")
    if service.lacks_encryption_key:  # So that a rollout without its secret stops.
        raise UnavailableError("The templates are encrypted. Set GAUSSIANFACE_ENCRYPTION_KEY.")
    return Health(status="ready")


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 403, 503))
async def metrics(service: ServiceDependency, caller: AnyKey) -> Response:
    """In Prometheus's text format. They cover all collections, so a bound key is refused."""
    if caller.collection is not None:
        raise ForbiddenError("The metrics cover all collections. Use a key that is bound to none.")
    text = generate_latest(service.metrics.registry)
    if caller.groups is None:  # Doors' names are shown only to a key that reaches their collection.
        # The other metrics matter most when the database is down or slow.
        with suppress(GaussianFaceError), move_on_after(DOORS_SECONDS):
            read, everywhere = service.door_metrics.read, caller.reaches_all_collections
            text += generate_latest(await service.in_admin_thread(read, everywhere))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
