"""A bounded queue in pipeline of the workers. It replaces any that dies."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from gaussianface.errors import BusyError, GaussianFaceError, UnavailableError
from gaussianface.settings import Settings
from gaussianface.workers.jobs import Job, Outcome
from gaussianface.workers.process import DEATH, Worker

CHECK_SECONDS, START_SECONDS = 0.5, 120

log = logging.getLogger(__name__)


class _Ticket(NamedTuple):
    job: Job
    abandoned: Callable[[], Awaitable[bool]]
    answer: asyncio.Future[Outcome]
    queued_at: float


class WorkerPool:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self.warm = self.restarts = self.accepted = 0
        self.capacity = settings.workers * (1 + settings.queue_per_worker)
        self._settings, self._folder = settings, folder
        self._queue = asyncio.Queue[_Ticket]()
        self._threads = ThreadPoolExecutor(settings.workers, "worker-pipe")

    @property
    def waiting(self) -> int:
        return self._queue.qsize()

    @asynccontextmanager
    async def running(self, started: Sequence[Worker] = ()) -> AsyncIterator[Self]:
        """`started` are workers that were given a head start."""
        workers = list(started) or [Worker(self._folder) for _ in range(self._settings.workers)]
        tasks = []
        try:
            if not all(await asyncio.gather(*map(self._warmed, workers))):
                raise UnavailableError("A worker could not start; the lines above say why.")
            tasks = [asyncio.create_task(self._staff(worker)) for worker in workers]
            await asyncio.sleep(0)  # Lets them report for duty.
            yield self
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for worker in workers:
                worker.kill()
            self._threads.shutdown()

    def require_room(self) -> None:
        if self.accepted >= self.capacity:
            raise BusyError("The service is at its capacity. Try again shortly.")

    async def run(self, job: Job, abandoned: Callable[[], Awaitable[bool]]) -> Outcome:
        """`abandoned` tells whether the caller has gone, in which case the job is not begun."""
        self.require_room()
        answer = asyncio.get_running_loop().create_future()
        self.accepted += 1
        try:
            self._queue.put_nowait(_Ticket(job, abandoned, answer, time.perf_counter()))
            outcome: Outcome = await answer
            return outcome
        finally:
            self.accepted -= 1

    async def _staff(self, worker: Worker) -> None:
        """Keep one place filled."""
        try:
            while True:
                await self._serve(worker)
                log.error("A worker died, and is being replaced")
                self.restarts += 1
                worker = await self._replacement()
        finally:
            worker.kill()

    async def _replacement(self) -> Worker:
        while True:
            with suppress(OSError):
                if await self._warmed(worker := Worker(self._folder)):
                    return worker
            while not self.warm and self.waiting:
                _answer(self._queue.get_nowait(), _failure("No worker can start. Try again."))
            await asyncio.sleep(1)

    async def _serve(self, worker: Worker) -> None:
        self.warm += 1
        while worker.alive:
            try:
                async with asyncio.timeout(CHECK_SECONDS):
                    ticket = await self._queue.get()
            except TimeoutError:
                continue
            if not worker.alive:
                self._queue.put_nowait(ticket)
            elif ticket.answer.done() or await ticket.abandoned():
                _answer(ticket, _failure("The caller has gone.", BusyError))
            else:
                await self._perform(worker, ticket)
            del ticket  # It holds the photos.
        self.warm -= 1
        worker.kill()

    async def _perform(self, worker: Worker, ticket: _Ticket) -> None:
        waited = time.perf_counter() - ticket.queued_at
        outcome = await self._talk(worker, self._settings.work_seconds, worker.ask, ticket.job)
        outcome = outcome or _failure(
            "The worker died or ran out of time on this request. Treat it as no match, and retry."
        )
        _answer(ticket, outcome._replace(seconds={**outcome.seconds, "queue": waited}))

    async def _warmed(self, worker: Worker) -> bool:
        return await self._talk(worker, START_SECONDS, worker.hear) is not None

    async def _talk(
        self, worker: Worker, seconds: float, call: Callable[..., Outcome], *arguments: Any
    ) -> Outcome | None:
        """A worker that does not answer is killed, since its pipe is out of step."""
        outcome = None
        try:
            with suppress(TimeoutError, *DEATH):
                async with asyncio.timeout(seconds):
                    loop = asyncio.get_running_loop()
                    outcome = await loop.run_in_executor(self._threads, call, *arguments)
        finally:
            if outcome is None:
                worker.kill()
        return outcome


def _failure(detail: str, kind: type[GaussianFaceError] = UnavailableError) -> Outcome:
    return Outcome(None, kind(detail), {})


def _answer(ticket: _Ticket, outcome: Outcome) -> None:
    if not ticket.answer.done():
        ticket.answer.set_result(outcome)
