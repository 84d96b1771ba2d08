"""Run queued jobs on the worker processes, and replace any worker that dies or hangs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from gaussianface.errors import BusyError, GaussianFaceError, UnavailableError
from gaussianface.settings import Settings
from gaussianface.workers.fair_queue import FULL, FairQueue, Share
from gaussianface.workers.jobs import Job, JobReply
from gaussianface.workers.process import Worker

IDLE_CHECK_SECONDS, START_SECONDS = 0.5, 120
WORKER_LOST = "The worker died or ran out of time on this request. Treat it as no match, and retry."

QUEUE_STAGE = "queue"

log = logging.getLogger(__name__)


class _QueuedJob(NamedTuple):
    job: Job
    abandoned: Callable[[], Awaitable[bool]]
    reply: asyncio.Future[JobReply]
    queued_at: float

    def resolve(self, reply: JobReply) -> None:
        if not self.reply.done():
            self.reply.set_result(reply)

    def fail(self, error: GaussianFaceError) -> None:
        self.resolve(JobReply(None, error, {}))


class WorkerPool:
    """`settings.workers` processes that serve the bundle in `folder`, behind one fair queue."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.warm = 0
        """Workers that are loaded and take jobs."""
        self.restarts = 0
        self.queue = FairQueue[_QueuedJob](settings.workers * (1 + settings.queue_per_worker))
        self._settings, self._folder = settings, folder
        self._workers: list[Worker] = []
        self._job_added = asyncio.Event()
        self._threads = ThreadPoolExecutor(settings.workers, "worker-pipe")

    @property
    def idle(self) -> int:
        """How many workers would begin a job at once."""
        return max(0, self.warm - self.queue.accepted)

    @property
    def pids(self) -> list[int]:
        """The process ids of the living workers, including any that are still loading."""
        return [worker.pid for worker in self._workers if worker.alive]

    @asynccontextmanager
    async def running(self, started: Sequence[Worker] = ()) -> AsyncIterator[Self]:
        """Start the workers, wait for them to load, and kill them when the context ends.

        Pass `started` to use workers that were started earlier.
        """
        count = self._settings.workers
        self._workers = list(started) or [self._start_worker() for _ in range(count)]
        tasks = []
        try:
            if not all(await asyncio.gather(*map(self._becomes_ready, self._workers))):
                raise UnavailableError("A worker could not start; the lines above say why.")
            tasks = [asyncio.create_task(self._supervise(i)) for i in range(len(self._workers))]
            await asyncio.sleep(0)  # Lets the tasks count their workers as warm.
            yield self
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            for worker in self._workers:
                worker.kill()
            self._threads.shutdown()

    async def run(
        self, job: Job, share: Share, abandoned: Callable[[], Awaitable[bool]]
    ) -> JobReply:
        """Queue a job that counts against `share`, and wait for its reply.

        `abandoned` tells whether the caller has gone, in which case the job is not begun.
        """
        reply: asyncio.Future[JobReply] = asyncio.get_running_loop().create_future()
        displaced = self.queue.add(share, _QueuedJob(job, abandoned, reply, time.perf_counter()))
        if displaced:
            displaced.fail(BusyError(FULL))
        del displaced  # It holds another request's photos.
        self._job_added.set()
        return await reply

    async def _supervise(self, index: int) -> None:
        """Feed jobs to the worker at `index`, and start another there whenever it dies."""
        while True:
            worker = self._workers[index]
            self.warm += 1
            while worker.alive:
                if not await self._run_next(worker):
                    await self._wait_for_job()
            self.warm -= 1
            worker.kill()
            log.error("A worker died, and is being replaced")
            self.restarts += 1
            await self._replace(index)

    async def _wait_for_job(self) -> None:
        """Wait for a job, but at most `IDLE_CHECK_SECONDS`, to notice if an idle worker dies."""
        self._job_added.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(IDLE_CHECK_SECONDS):
                await self._job_added.wait()

    async def _run_next(self, worker: Worker) -> bool:
        """Run the queue's next job on this worker. False if none waits."""
        if not (taken := self.queue.take()):
            return False
        (share, queued), begun = taken, time.perf_counter()
        try:
            if queued.reply.done() or await queued.abandoned():
                queued.fail(BusyError("The caller has gone."))
                return True
            call = partial(worker.run, queued.job)
            reply = await self._call(worker, call, self._settings.work_seconds)
            reply = reply or JobReply(None, UnavailableError(WORKER_LOST), {})
            reply.seconds[QUEUE_STAGE] = begun - queued.queued_at
            queued.resolve(reply)
            return True
        finally:
            self.queue.finish(share, time.perf_counter() - begun)

    async def _replace(self, index: int) -> None:
        """Start workers at `index` until one loads. Waiting jobs fail if no worker is ready."""
        while True:
            with suppress(OSError):
                self._workers[index] = self._start_worker()
                if await self._becomes_ready(self._workers[index]):
                    return
            while not self.warm and (taken := self.queue.take()):
                taken[1].fail(UnavailableError("No worker can start. Try again."))
                self.queue.finish(taken[0], 0)
            await asyncio.sleep(1)

    def _start_worker(self) -> Worker:
        return Worker(self._folder, self._settings.liveness_model)

    async def _becomes_ready(self, worker: Worker) -> bool:
        return await self._call(worker, worker.wait_until_ready, START_SECONDS) is not None

    async def _call(
        self, worker: Worker, call: Callable[[], JobReply], seconds: float
    ) -> JobReply | None:
        """Run a blocking call of `worker` on a thread. None if no valid reply came in time.

        The worker is then killed, since its late reply would be taken for the next job's.
        """
        reply = None
        try:
            async with asyncio.timeout(seconds):
                reply = await asyncio.get_running_loop().run_in_executor(self._threads, call)
        except (TimeoutError, EOFError, OSError):
            pass
        except Exception:
            log.exception("A job could not be sent, or its reply was malformed")
        finally:
            if reply is None:
                worker.kill()
        return reply
