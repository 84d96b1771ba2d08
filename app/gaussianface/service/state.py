"""The running service's parts, which all requests share: models, storage, workers and metrics."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

import anyio
from fastapi import Depends, Request
from threadpoolctl import threadpool_limits

from gaussianface.bundle import Bundle, locate
from gaussianface.errors import BusyError, GaussianFaceError
from gaussianface.replies import model_card
from gaussianface.results import Judgement
from gaussianface.service.auth import Authenticator
from gaussianface.service.metrics import Metrics
from gaussianface.service.upload_budget import UploadBudget
from gaussianface.settings import Settings
from gaussianface.subjects.admin import SubjectAdmin
from gaussianface.subjects.enrolment import Enroller
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.database import CONNECTIONS
from gaussianface.subjects.storage.maintenance import run_maintenance
from gaussianface.subjects.storage.store import Store
from gaussianface.subjects.verification import SubjectVerifier
from gaussianface.workers.pool import WorkerPool
from gaussianface.workers.process import Worker

MAINTENANCE_SECONDS, MOST_WAITING_FOR_DATABASE = 60, 64

Value = TypeVar("Value")
Verdict = TypeVar("Verdict", bound=Judgement)

log = logging.getLogger(__name__)


class Service:
    """Making one checks the settings and the bundle. It needs no database yet."""

    def __init__(self, settings: Settings, started: Sequence[Worker] = ()) -> None:
        self.folder, self._started = locate(settings.model).resolve(), started
        bundle = Bundle.load(self.folder)
        self.card = model_card(bundle)
        self._store = Store(settings, bundle)
        self._gallery = Gallery(self._store)
        self.verification, self.admin = (
            SubjectVerifier(self._store, self._gallery),
            SubjectAdmin(self._store),
        )
        self.enroller = Enroller(self._store, self._gallery)
        self.authenticator, self.upload_budget = Authenticator(settings), UploadBudget(settings)
        self.pool = WorkerPool(settings, self.folder)
        self.metrics = Metrics(self.pool, self.upload_budget)
        # Threads of its own, so that a database that hangs holds up nothing else.
        self._database_threads = anyio.CapacityLimiter(CONNECTIONS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with threadpool_limits(1):
            async with self.pool.running(self._started):
                maintenance = asyncio.create_task(self._maintain_database())
                try:
                    yield
                finally:
                    maintenance.cancel()
                    self._store.database.close()

    async def in_database(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """Run a blocking call that uses the database, on one of the threads kept for that."""
        if self._database_threads.statistics().tasks_waiting >= MOST_WAITING_FOR_DATABASE:
            raise BusyError("Too many requests wait for the database. Try again shortly.")
        return await anyio.to_thread.run_sync(call, *arguments, limiter=self._database_threads)

    def counted(self, action: str, verdict: Verdict) -> Verdict:
        """Count the verdict in the metrics, and return it."""
        self.metrics.decisions.labels(action, verdict.method, verdict.decision).inc()
        return verdict

    async def _maintain_database(self) -> None:
        while True:
            try:
                await self.in_database(run_maintenance, self._store)
                await self.in_database(self._gallery.refresh)
            except GaussianFaceError as error:
                log.error("The database's maintenance failed: %s", error)
            except Exception:
                log.exception("The database's maintenance failed")
            await asyncio.sleep(MAINTENANCE_SECONDS)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_service)]
