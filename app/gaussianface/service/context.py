"""One request's context: who calls, in which collection, and how to run their jobs."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

from fastapi import Depends, Request

from gaussianface.challenges.records import Challenges
from gaussianface.people.collection import Collection
from gaussianface.pipeline.site_calibration import SiteCalibration
from gaussianface.pipeline.verifier import Verifier
from gaussianface.service.auth import AdminKey, AnyKey, require_enroller
from gaussianface.service.keys import Caller
from gaussianface.service.shares import current_share
from gaussianface.service.state import Service, ServiceDependency
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import ANYBODY, Expected
from gaussianface.times import parse_time
from gaussianface.workers.fair_queue import Share
from gaussianface.workers.jobs import Job
from gaussianface.workers.pool import QUEUE_STAGE

Options = ParamSpec("Options")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Context:
    """What every action takes first. Its jobs count against its `share` of the workers."""

    service: Service
    caller: Caller
    collection: Collection
    """The only way to stored data. It reaches no other collection's, whatever an action asks."""
    disconnected: Callable[[], Awaitable[bool]]
    """Whether the caller has gone, in which case a queued job is dropped."""
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """What this request's jobs have taken so far, by stage of the pipeline."""
    in_challenge: bool = False
    """Whether the photos come from a challenge, which a key with `challenge_only` needs."""
    shared_seconds: defaultdict[str, float] | None = None
    """Within `as_one_job`, the stages' times that the metrics have not been given yet."""

    @property
    def challenges(self) -> Challenges:
        return Challenges(self.collection.store)

    @property
    def share(self) -> Share:
        return self.caller.share(self.collection.id)

    @property
    def requires_liveness(self) -> bool:
        return self.caller.require_liveness or self.service.settings.require_liveness

    def expecting(self, expected: Expected) -> "Context":
        """The same request, in which an id that is named must be this person's."""
        return replace(self, collection=self.collection.expecting(expected))

    async def in_worker(
        self,
        function: Callable[Concatenate[Verifier, Options], Value],
        *arguments: Options.args,
        **options: Options.kwargs,
    ) -> Value:
        """Call `function` in a worker, passing the served bundle's `Verifier` first.

        It must be importable by name, and annotate what it returns: see `workers.messages`.
        """
        return await self.in_worker_with(None, function, *arguments, **options)

    async def in_worker_with(
        self,
        model: Model | None,
        function: Callable[Concatenate[Verifier, Options], Value],
        *arguments: Options.args,
        **options: Options.kwargs,
    ) -> Value:
        """As `in_worker`, with the `Verifier` of `model`, which may be an older bundle."""
        service, site = self.service, self.service.site
        if model is None or model.id == service.served_id:
            bundle = service.id_on_disk, service.folder
        else:  # An older bundle's thresholds are applied in the service, and not in the worker.
            bundle, site = (model.id, model.folder), SiteCalibration(liveness=site.liveness)
        job = Job(
            function, arguments, options, *bundle, site if site != SiteCalibration() else None
        )
        value: Value = await self._run(job)
        return value

    async def _run(self, job: Job) -> Any:
        value, error, seconds = await self.service.pool.run(job, self.share, self.disconnected)
        for stage, spent in seconds.items():
            self.seconds[stage] += spent
            if self.shared_seconds is None or stage == QUEUE_STAGE:
                self.service.metrics.stage_seconds.labels(stage).observe(spent)
            else:
                self.shared_seconds[stage] += spent
        if error:
            raise error
        return value

    @contextmanager
    def as_one_job(self) -> Iterator["Context"]:
        """A context whose jobs count as one in each stage's metric. Each still queues by itself."""
        shared = defaultdict[str, float](float)
        try:
            yield replace(self, shared_seconds=shared)
        finally:
            for stage, spent in shared.items():
                self.service.metrics.stage_seconds.labels(stage).observe(spent)


async def open_context(request: Request, service: Service, caller: Caller) -> Context:
    """The context of a request, in the collection that its option names or else the key's."""
    collection_id = request.query_params.get("collection")
    current_share.set(caller.share(collection_id))
    collection = await service.open_collection(caller, collection_id)
    context = Context(service, caller, collection, request.is_disconnected)
    expected = Expected(request.query_params.get("if_uid"))
    if (text := request.query_params.get("if_created_at")) is not None:
        moment = parse_time(text, service.settings.zone, "if_created_at", end=False)
        expected = expected._replace(created_at=moment)
    return context if expected == ANYBODY else context.expecting(expected)


async def _any_role(request: Request, service: ServiceDependency, caller: AnyKey) -> Context:
    return await open_context(request, service, caller)


async def _enroller(request: Request, service: ServiceDependency, caller: AnyKey) -> Context:
    require_enroller(caller)
    return await open_context(request, service, caller)


async def _admin(request: Request, service: ServiceDependency, caller: AdminKey) -> Context:
    return await open_context(request, service, caller)


AnyRole = Annotated[Context, Depends(_any_role)]
MayEnrol = Annotated[Context, Depends(_enroller)]
Admin = Annotated[Context, Depends(_admin)]
