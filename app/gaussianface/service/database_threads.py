"""Run blocking calls that use the database on threads, and give up on a frozen database."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, TypeVar

import anyio

from gaussianface.errors import BusyError, UnavailableError
from gaussianface.service.shares import current_share
from gaussianface.storage.database import Database
from gaussianface.workers.fair_queue import FULL, FairQueue, Share

MOST_WAITING = 64
SLOW_SECONDS, PING_SECONDS = 1, 2.5

Value = TypeVar("Value")


class Watch:
    """Tells a slow call from a database that has stopped answering.

    A frozen PostgreSQL keeps its connections open, so neither its time limits nor TCP's end a call.
    While a call is slow, this asks the database a trivial question on a new connection.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ping: asyncio.Future[bool] | None = None
        self._answered_at = 0.0

    async def unless_frozen(self, work: "asyncio.Future[Value]") -> Value:
        """The result of `work`. Raises `UnavailableError`, and cancels it, if a ping fails."""
        try:
            while not (await asyncio.wait([work], timeout=SLOW_SECONDS))[0]:
                if self._database.file or time.monotonic() - self._answered_at < SLOW_SECONDS:
                    continue
                if self._ping is None or self._ping.done():  # All slow calls share one.
                    self._ping = asyncio.ensure_future(self._answers())
                ping = self._ping
                either: list[asyncio.Future[Any]] = [work, ping]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not work.done() and not ping.result():
                    raise UnavailableError("The database does not answer. Deny, and try again.")
            return work.result()
        finally:
            work.cancel()

    async def _answers(self) -> bool:
        started = time.monotonic()
        try:
            with anyio.fail_after(PING_SECONDS):
                await anyio.to_thread.run_sync(self._database.ping, abandon_on_cancel=True)
        except (TimeoutError, UnavailableError):
            # A prompt refusal is an answer too, as from a server with no connection to spare.
            if time.monotonic() - started > SLOW_SECONDS:
                return False
        self._answered_at = time.monotonic()
        return True


class Threads:
    """A few threads for one kind of work, so that no other kind can use them up.

    Collections and keys share them as they do the workers.
    """

    def __init__(self, count: int, watch: Watch) -> None:
        self._count, self._watch = count, watch
        self._limiter = anyio.CapacityLimiter(count)  # In place of the one that all threads share.
        self._turns = FairQueue[asyncio.Future[None]](count + MOST_WAITING)

    @property
    def busy(self) -> int:
        return self._turns.accepted - self._turns.waiting

    async def run(self, call: Callable[..., Value], *arguments: Any) -> Value:
        running = self._run_in_turn(current_share.get(), call, arguments)
        return await self._watch.unless_frozen(asyncio.ensure_future(running))

    async def _run_in_turn(
        self, share: Share, call: Callable[..., Value], arguments: tuple[Any, ...]
    ) -> Value:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        if (displaced := self._turns.add(share, turn)) and not displaced.cancelled():
            displaced.set_exception(BusyError(FULL))
        self._give_turns()
        begun = None
        try:
            await turn
            begun = time.perf_counter()
            # An abandoned thread ends when the database wakes, or when it gets no connection.
            return await anyio.to_thread.run_sync(
                call, *arguments, abandon_on_cancel=True, limiter=self._limiter
            )
        finally:
            # A caller may be cancelled after its turn was given, and before it begins.
            if turn.done() and not turn.cancelled() and turn.exception() is None:
                self._turns.finish(share, 0 if begun is None else time.perf_counter() - begun)
                self._give_turns()

    def _give_turns(self) -> None:
        while self.busy < self._count and (taken := self._turns.take()):
            share, turn = taken
            if turn.cancelled():
                self._turns.finish(share, 0)
            else:
                turn.set_result(None)
