"""All that the routes share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import anyio
from fastapi import Depends, Request
from threadpoolctl import threadpool_limits

from gaussianface.bundle import Bundle, locate
from gaussianface.errors import BusyError, GaussianFaceError
from gaussianface.imaging.detected_face import FaceChoice
from gaussianface.results import Judgement, ModelCard
from gaussianface.service.auth import Authenticator
from gaussianface.service.metrics import Metrics
from gaussianface.service.upload_budget import UploadBudget
from gaussianface.settings import Settings
from gaussianface.subjects.admin import SubjectAdmin
from gaussianface.subjects.enrolment import Enroller
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.database import CONNECTIONS
from gaussianface.subjects.storage.maintenance import run_maintenance
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.subjects.storage.store import Store
from gaussianface.subjects.verification import SubjectVerifier
from gaussianface.verifier import FaceTemplate, Verifier
from gaussianface.workers.jobs import Job
from gaussianface.workers.pool import WorkerPool
from gaussianface.workers.process import Worker

MAINTENANCE_SECONDS, MOST_WAITING_FOR_DATABASE = 60, 64

Options = ParamSpec("Options")
Value = TypeVar("Value")
Verdict = TypeVar("Verdict", bound=Judgement)

log = logging.getLogger(__name__)


class Service:
    """Making one checks the settings and the bundle. It needs no database yet."""

    def __init__(self, settings: Settings, started: Sequence[Worker] = ()) -> None:
        self.folder, self._started = locate(settings.model).resolve(), started
        bundle = Bundle.load(self.folder)
        self.card = ModelCard.of(bundle)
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

    async def stored(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """Run a call that uses the database."""
        if self._database_threads.statistics().tasks_waiting >= MOST_WAITING_FOR_DATABASE:
            raise BusyError("Too many requests wait for the database. Try again shortly.")
        return await anyio.to_thread.run_sync(call, *arguments, limiter=self._database_threads)

    def counted(self, action: str, verdict: Verdict) -> Verdict:
        self.metrics.decisions.labels(action, verdict.method, verdict.decision).inc()
        return verdict

    async def _maintain_database(self) -> None:
        while True:
            try:
                await self.stored(run_maintenance, self._store)
                await self.stored(self._gallery.refresh)
            except GaussianFaceError as error:
                log.error("The database's maintenance failed: %s", error)
            except Exception:
                log.exception("The database's maintenance failed")
            await asyncio.sleep(MAINTENANCE_SECONDS)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_service)]


class Workers:
    """The workers, as one request uses them."""

    def __init__(self, request: Request, service: Service) -> None:
        self._request, self._service = request, service

    async def run(
        self,
        function: Callable[Concatenate[Verifier, Options], Value],
        *arguments: Options.args,
        **options: Options.kwargs,
    ) -> Value:
        job = Job(function, arguments, options, self._service.card.id, self._service.folder)
        value: Value = await self._run(job)
        return value

    async def read(self, model: Model, image: bytes, faces: FaceChoice) -> FaceTemplate:
        options = {"method": model.method_name, "faces": faces}
        job = Job(Verifier.read, (image,), options, model.id, model.folder)
        reading: FaceTemplate = await self._run(job)
        return reading

    async def _run(self, job: Job) -> Any:
        value, error, seconds = await self._service.pool.run(job, self._request.is_disconnected)
        for stage, spent in seconds.items():
            self._service.metrics.stage_seconds.labels(stage).observe(spent)
        if error:
            raise error
        return value


async def _workers(request: Request, service: ServiceDependency) -> Workers:
    return Workers(request, service)


WorkersDependency = Annotated[Workers, Depends(_workers)]
