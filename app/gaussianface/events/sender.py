"""Send what waits in the outbox. Every replica runs this, and they share the work."""

import asyncio
import logging
import time

import anyio

from gaussianface.errors import UnavailableError
from gaussianface.events.outbox import Outbox
from gaussianface.events.posting import post

POLL_SECONDS, AFTER_FAULT_SECONDS = 0.5, 10

log = logging.getLogger(__name__)


class Sender:
    """Each webhook has its own task, and holds no thread or transaction while it waits for a reply.

    So a slow receiver delays neither a door nor another receiver.
    """

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._sending: set[str] = set()
        self._thread = anyio.CapacityLimiter(1)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    ready = await anyio.to_thread.run_sync(self._outbox.ready, limiter=self._thread)
                except Exception as error:
                    await _rest_after(error)
                    continue
                for webhook_id in set(ready) - self._sending:
                    self._sending.add(webhook_id)
                    tasks.create_task(self._send_all(webhook_id))
                await asyncio.sleep(POLL_SECONDS)

    async def _send_all(self, webhook_id: str) -> None:
        try:
            while await self._send_one(webhook_id):
                pass
        except Exception as error:
            await _rest_after(error)
        finally:
            self._sending.discard(webhook_id)

    async def _send_one(self, webhook_id: str) -> bool:
        outbox, thread = self._outbox, self._thread
        if not (claim := await anyio.to_thread.run_sync(outbox.claim, webhook_id, limiter=thread)):
            return False
        delivery = await post(claim.receiver, claim.message)
        began = time.monotonic()
        await anyio.to_thread.run_sync(outbox.settle, claim, delivery, limiter=thread)
        if delivery.error:
            log.warning("A delivery to the webhook %s failed. %s", webhook_id, delivery.error)
        # A long backlog then leaves the database's lock free for the doors most of the time.
        await asyncio.sleep(min(2 * (time.monotonic() - began), 1))
        return not delivery.error


async def _rest_after(error: Exception) -> None:
    if not isinstance(error, UnavailableError):  # The database has logged that one.
        log.error("Sending webhooks failed", exc_info=error)
    await asyncio.sleep(AFTER_FAULT_SECONDS)
