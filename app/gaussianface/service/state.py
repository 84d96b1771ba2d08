"""The running service's parts, which all requests share: models, storage, workers and metrics."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

import anyio
from fastapi import Depends, Request
from threadpoolctl import threadpool_limits

from gaussianface.errors import BusyError, GaussianFaceError, SettingsError
from gaussianface.liveness.model import load_if_any
from gaussianface.models.bundle import Bundle, locate
from gaussianface.pipeline.decisions import JudgedFace
from gaussianface.pipeline.replies import model_card
from gaussianface.results import Judgement
from gaussianface.results.keys import NamedKey
from gaussianface.service.auth import Authenticator
from gaussianface.service.metrics import Metrics
from gaussianface.service.upload_budget import UploadBudget
from gaussianface.settings import PREFIX, Settings
from gaussianface.subjects.admin import SubjectAdmin
from gaussianface.subjects.enrolment import Enroller
from gaussianface.subjects.faces import FaceAdmin
from gaussianface.subjects.named_keys import NamedKeys
from gaussianface.subjects.renaming import Renamer
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.search.identification import Identifier
from gaussianface.subjects.storage.database import CONNECTIONS
from gaussianface.subjects.storage.maintenance import report_unreadable, run_maintenance
from gaussianface.subjects.storage.scrubbing import Scrubber
from gaussianface.subjects.storage.store import Store
from gaussianface.subjects.verification import SubjectVerifier
from gaussianface.workers.pool import WorkerPool
from gaussianface.workers.process import Worker

MAINTENANCE_SECONDS, SCRUB_SECONDS, MOST_START_SECONDS = 60, 3, 30
ADMIN_THREADS, KEY_THREADS, MOST_WAITING_FOR_DATABASE = 4, 2, 64
# A try gives up Python's lock at each of its many SQL calls, and beside a busy thread it waits
# this long to get it back. Python's default is ten times as long.
SWITCH_SECONDS = 0.0005

Value = TypeVar("Value")

log = logging.getLogger(__name__)


class Service:
    """Making one checks the settings and the bundle. It needs no database yet."""

    def __init__(self, settings: Settings, started: Sequence[Worker] = ()) -> None:
        self.settings = settings
        self.folder, self._started = locate(settings.model).resolve(), started
        bundle = Bundle.load(self.folder)
        self.card = model_card(bundle, load_if_any(settings.liveness_model))
        if settings.require_liveness and self.card.liveness_threshold is None:
            raise SettingsError(
                "Liveness is required, so name a model to check it with.", f"{PREFIX}LIVENESS_MODEL"
            )
        self._store = Store(settings, bundle)
        self.served_id = self._store.registry.served_id
        """The id that the served bundle's templates carry."""
        self._gallery = Gallery(self._store)
        self.verification = SubjectVerifier(self._store, self._gallery)
        self.identification = Identifier(self._store, self._gallery)
        self.admin = SubjectAdmin(self._store, self._gallery)
        self.enroller = Enroller(self._store, self._gallery)
        self.faces, self.renamer = FaceAdmin(self._store.database), Renamer(self._store)
        self.named_keys = NamedKeys(self._store.database)
        self.authenticator = Authenticator(settings, self._find_named_key)
        self.upload_budget = UploadBudget(settings)
        self.pool = WorkerPool(settings, self.folder)
        self.metrics = Metrics(self.pool, self.upload_budget)
        # Each kind of work has its own threads, so that none can use up the doors'.
        self._door_threads = anyio.CapacityLimiter(CONNECTIONS)
        self._admin_threads = anyio.CapacityLimiter(ADMIN_THREADS)
        self._key_threads = anyio.CapacityLimiter(KEY_THREADS)
        self._maintenance_threads = anyio.CapacityLimiter(3)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        sys.setswitchinterval(SWITCH_SECONDS)
        with threadpool_limits(1):
            opening = asyncio.create_task(self._maintain(self._open_database))
            tasks: list[asyncio.Task[Any]] = [opening]
            try:
                async with self.pool.running(self._started):
                    # Doors would otherwise wait for a migration, or for the templates to load.
                    await asyncio.wait(tasks, timeout=MOST_START_SECONDS)
                    for job, seconds in [
                        (self._tidy_database, MAINTENANCE_SECONDS),
                        (Scrubber(self._store.database).run, SCRUB_SECONDS),
                    ]:
                        tasks.append(asyncio.create_task(self._repeat(job, seconds)))
                    yield
            finally:
                for task in tasks:
                    task.cancel()
                self._store.database.close()

    async def in_database(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """Run a short blocking call that uses the database, on a thread kept for the doors."""
        return await _in_thread(self._door_threads, call, *arguments)

    async def in_admin_thread(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """As `in_database`, for listings, deletions and other calls that may be slow."""
        return await _in_thread(self._admin_threads, call, *arguments)

    async def yield_to_doors(self) -> None:
        """Wait, for a fifth of a second at most, until no try is using the database."""
        for _ in range(40):
            if not self._door_threads.borrowed_tokens + self._key_threads.borrowed_tokens:
                return
            await asyncio.sleep(0.005)

    def count(self, action: str, judged: Sequence[JudgedFace[Judgement]]) -> None:
        """Count the faces' verdicts in the metrics."""
        for _, verdict, _ in judged:
            if verdict is not None:
                self.metrics.decisions.labels(action, verdict.method, verdict.decision).inc()

    async def _find_named_key(self, secret: str) -> NamedKey | None:
        return await _in_thread(self._key_threads, self.named_keys.find, secret)

    def _open_database(self) -> None:
        self.enroller.prepare()  # Migrates, and loads the templates and their bundles.
        report_unreadable(self._store)

    def _tidy_database(self) -> None:
        run_maintenance(self._store)
        self._gallery.refresh()

    async def _repeat(self, job: Callable[[], None], seconds: float) -> None:
        while True:
            worked = await self._maintain(job)
            await asyncio.sleep(seconds if worked else MAINTENANCE_SECONDS)

    async def _maintain(self, job: Callable[[], None]) -> bool:
        """Run a job of the service's own. A failure is logged, and gives False."""
        try:
            await _in_thread(self._maintenance_threads, job)
        except GaussianFaceError as error:
            log.error("The database's maintenance failed: %s", error)
        except Exception:
            log.exception("The database's maintenance failed")
        else:
            return True
        return False


async def _in_thread(
    threads: anyio.CapacityLimiter, call: Callable[..., Value], *arguments: Any
) -> Value:
    if threads.statistics().tasks_waiting >= MOST_WAITING_FOR_DATABASE:
        raise BusyError("Too many requests wait for the database. Try again shortly.")
    return await anyio.to_thread.run_sync(call, *arguments, limiter=threads)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_service)]
