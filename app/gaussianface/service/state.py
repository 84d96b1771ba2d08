"""The running service's parts, which all requests share: models, storage, workers and metrics."""

import asyncio
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from threadpoolctl import threadpool_limits

from gaussianface.access import accounts
from gaussianface.access.named_keys import AllKeys
from gaussianface.access.sessions import Session, Sessions
from gaussianface.backups.ledger_file import LedgerFile
from gaussianface.challenges.records import AllChallenges
from gaussianface.challenges.running import RunningChallenges
from gaussianface.errors import ForbiddenError, GaussianFaceError, SettingsError
from gaussianface.events.outbox import Outbox
from gaussianface.events.sender import Sender
from gaussianface.events.webhooks import Webhooks
from gaussianface.ids import clean_collection_id
from gaussianface.liveness.model import load_if_any
from gaussianface.models.bundle import Bundle, bundle_folder
from gaussianface.people.collection import Collection
from gaussianface.people.collection_admin import CollectionAdmin
from gaussianface.people.maintenance import (
    count_locked,
    report_unreadable,
    run_maintenance,
    take_over,
)
from gaussianface.people.search.gallery import Galleries
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.replies import model_card
from gaussianface.pipeline.site_calibration import SiteCalibration
from gaussianface.results import Judgement, ModelCard
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.scratch import remove_abandoned
from gaussianface.service.auth import Authenticator
from gaussianface.service.database_threads import Threads, Watch
from gaussianface.service.door_metrics import DoorMetrics
from gaussianface.service.keys import Caller
from gaussianface.service.metrics import Metrics
from gaussianface.service.sign_in.provider import Provider
from gaussianface.service.upload_budget import UploadBudget
from gaussianface.settings import PREFIX, Grant, Settings
from gaussianface.storage.database import CONNECTIONS
from gaussianface.storage.scope import DEFAULT_SCOPE, Scope
from gaussianface.storage.scrubbing import Scrubber
from gaussianface.storage.store import Store
from gaussianface.times import Clock
from gaussianface.workers.pool import WorkerPool
from gaussianface.workers.process import Worker

MAINTENANCE_SECONDS, SCRUB_SECONDS, MOST_START_SECONDS = 60, 3, 30
ADMIN_THREADS, KEY_THREADS, MAINTENANCE_THREADS = 4, 2, 8
# A try gives up Python's lock at each of its many SQL calls, and beside a busy thread it waits
# this long to get it back. Python's default is ten times as long.
SWITCH_SECONDS = 0.0005

Value = TypeVar("Value")

log = logging.getLogger(__name__)


class Service:
    """Making one checks the settings and the bundle. It needs no database yet."""

    def __init__(
        self, settings: Settings, started: Sequence[Worker] = (), clock: Clock = time.time
    ) -> None:
        self.settings, self.clock = settings, clock
        self.folder, self._started = bundle_folder(settings.model).resolve(), started
        bundle = Bundle.load(self.folder)
        self._bundle, self._liveness = bundle, load_if_any(settings.liveness_model)
        self.id_on_disk = bundle.manifest.id
        self.checks_liveness = self._liveness is not None
        self._card: tuple[SiteCalibration, ModelCard] | None = None
        if settings.require_liveness and not self.checks_liveness:
            raise SettingsError(
                "Liveness is required, so name a model to check it with.", f"{PREFIX}LIVENESS_MODEL"
            )
        self._store = Store(settings, bundle, clock)
        self.served_id = self._store.registry.served_id
        """The id that the served bundle's templates carry."""
        self._galleries = Galleries(self._store, settings.gallery_megabytes * 2**20)
        self.collections = CollectionAdmin(self._store.database)
        self.all_keys = AllKeys(self._store.database)
        self.all_challenges = AllChallenges(self._store.database)
        self.running_challenges = RunningChallenges(settings.workers, clock)
        self.webhooks = Webhooks(self._store.database, self._store.cipher)
        self.ledger_file = LedgerFile(self._store.database, settings.data_dir)
        self.sessions = Sessions(self._store.database, settings)
        self.provider = Provider(settings, clock) if settings.oidc_issuer else None
        finders = self._find_named_key, self._caller_in_session
        self.authenticator = Authenticator(settings, *finders, clock)
        self.upload_budget = UploadBudget(settings)
        self.pool = WorkerPool(settings, self.folder)
        self.metrics = Metrics(self.pool, self.upload_budget, self._galleries)
        self.database = self._store.database
        self.door_metrics = DoorMetrics(self.database)
        # Each kind of work has its own threads, so that none can use up the doors'.
        watch = Watch(self._store.database)
        self._door_threads = Threads(CONNECTIONS, watch)
        self._admin_threads = Threads(ADMIN_THREADS, watch)
        self._key_threads = Threads(KEY_THREADS, watch)
        self._maintenance_threads = Threads(MAINTENANCE_THREADS, watch)
        self.lacks_encryption_key = False
        """Whether stored templates are encrypted, and no key at all is set."""

    @property
    def site(self) -> SiteCalibration:
        """The stored calibration that applies on top of the served folders."""
        return self._store.registry.site

    @property
    def bundle(self) -> Bundle:
        """The served bundle, with the site's stored thresholds."""
        return self.site.applied_to(self._bundle)

    @property
    def card(self) -> ModelCard:
        site = self.site
        if self._card is None or site != self._card[0]:
            models = site.applied_to(self._bundle), site.applied_to_liveness(self._liveness)
            self._card = site, model_card(*models)
        return self._card[1]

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
                        (self.ledger_file.sync, SCRUB_SECONDS),
                        (self.all_challenges.sweep, SCRUB_SECONDS),
                        (Scrubber(self._store.database).run, SCRUB_SECONDS),
                    ]:
                        tasks.append(asyncio.create_task(self._repeat(job, seconds)))
                    outbox = Outbox(self._store.database, self._store.cipher)
                    tasks.append(asyncio.create_task(Sender(outbox).run()))
                    yield
            finally:
                for task in tasks:
                    task.cancel()
                self._store.database.close()

    async def open_collection(self, caller: Caller, collection_id: str | None) -> Collection:
        """The named collection, or else the key's own. This decides which ones a key reaches."""
        own = caller.collection or DEFAULT_COLLECTION
        if collection_id is None or clean_collection_id(collection_id) == own:
            collection_id, number = own, caller.collection_number
        elif caller.reaches_all_collections:
            number = await self._number_of(collection_id)
        else:  # Before any look-up, so that the reply is the same whether or not it exists.
            raise ForbiddenError(f"This key works only in the collection {own}.", "collection")
        return Collection(collection_id, Scope(number, caller.groups), self._store, self._galleries)

    async def caller_named(self, key_id: str, collection_id: str) -> Caller | None:
        """Whoever made a challenge in this collection, or None if they could make none now."""
        if key_id == accounts.SELF:
            return Caller.of_self(collection_id, await self._number_of(collection_id))
        if not key_id.startswith(accounts.PREFIX):
            return await self._key_holder(key_id)
        if session := await self._key_threads.run(self.sessions.of_account, key_id):
            for grant in session.grants:
                if grant.role != "viewer" and grant.collection in (None, collection_id):
                    return await self._acting_as(session, grant)
        return None

    async def find_session(self, token: str) -> Session | None:
        return await self._key_threads.run(self.sessions.find, token) if token else None

    async def _caller_in_session(self, token: str) -> Caller | None:
        if (session := await self.find_session(token)) is None:
            return None
        if session.account is None:
            return await self._key_holder(session.key)
        if not session.grants:
            raise ForbiddenError("None of your groups has a role here. Your own page is /me.")
        return await self._acting_as(session, session.grants[0])

    async def _acting_as(self, session: Session, grant: Grant) -> Caller:
        number = await self._number_of(grant.collection) if grant.collection else 0
        caller = Caller(grant.role, session.key, session.account and session.account.name)
        return caller._replace(collection=grant.collection, collection_number=number)

    async def _number_of(self, collection_id: str) -> int:
        return await self._key_threads.run(self.collections.number_of, collection_id)

    async def _key_holder(self, key_id: str) -> Caller | None:
        if caller := self.authenticator.configured_caller(key_id):
            return caller
        found = await self._key_threads.run(self.all_keys.with_id, key_id)
        caller = Caller.of(*found) if found else None
        return caller if caller and not caller.has_expired(self.clock()) else None

    async def in_database(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """Run a short blocking call that uses the database, on a thread kept for the doors."""
        return await self._door_threads.run(call, *arguments)

    async def in_admin_thread(self, call: Callable[..., Value], *arguments: Any) -> Value:
        """As `in_database`, for listings, deletions and other calls that may be slow."""

        def call_and_keep_ledger() -> Value:
            value = call(*arguments)
            self.ledger_file.sync()  # Before the reply says that anything was erased.
            return value

        return await self._admin_threads.run(call_and_keep_ledger)

    async def yield_to_doors(self) -> None:
        """Wait, for a fifth of a second at most, until no try is using the database."""
        for _ in range(40):
            if not self._door_threads.busy + self._key_threads.busy:
                return
            await asyncio.sleep(0.005)

    def count(self, action: str, judged: Sequence[JudgedFace[Judgement]]) -> None:
        """Count the faces' verdicts in the metrics."""
        for _, verdict, _ in judged:
            if verdict is not None:
                self.metrics.decisions.labels(action, verdict.method, verdict.decision).inc()

    async def _find_named_key(self, secret: str) -> Caller | None:
        found = await self._key_threads.run(self.all_keys.find, secret)
        return Caller.of(*found) if found else None

    def _open_database(self) -> None:
        """Migrate, apply the ledger if the database was restored, and load the templates."""
        self.ledger_file.sync()
        self.door_metrics.count_new_tries()
        self._galleries.load_all()
        default = Collection(DEFAULT_COLLECTION, DEFAULT_SCOPE, self._store, self._galleries)
        default.enroller.prepare()  # Loads the bundles that its templates need.
        report_unreadable(self._store)
        self.webhooks.report_unreadable()
        self._check_encryption_key()
        take_over(self._store)

    def _tidy_database(self) -> None:
        remove_abandoned(self.settings.data_dir)  # In a container, exports are written there.
        self.webhooks.reencrypt()
        run_maintenance(self._store)
        self._galleries.refresh_held()
        if self.lacks_encryption_key:
            self._check_encryption_key()

    def _check_encryption_key(self) -> None:
        if not self.settings.encryption_key.get_secret_value():
            self.lacks_encryption_key = count_locked(self._store.database, self._store.cipher) > 0

    async def _repeat(self, job: Callable[[], None], seconds: float) -> None:
        while True:
            worked = await self._maintain(job)
            await asyncio.sleep(seconds if worked else MAINTENANCE_SECONDS)

    async def _maintain(self, job: Callable[[], None]) -> bool:
        """Run a job of the service's own. A failure is logged, and gives False."""
        try:
            await self._maintenance_threads.run(job)
        except GaussianFaceError as error:
            log.error("The database's maintenance failed: %s", error)
        except Exception:
            log.exception("The database's maintenance failed")
        else:
            return True
        return False


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_service)]
