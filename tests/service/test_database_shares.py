"""Collections share the threads that use the database."""

import asyncio
import threading

import pytest

from gaussianface.errors import BusyError
from gaussianface.service.database_threads import MOST_WAITING, Threads, Watch
from gaussianface.service.shares import UNKNOWN_CALLERS, RememberedShares, current_share
from gaussianface.workers.fair_queue import Share
from stores import site_at


@pytest.fixture
def threads(tmp_path):
    with site_at(f"sqlite:///{tmp_path}/subjects.sqlite", tmp_path) as site:
        yield Threads(1, Watch(site.store.database))


async def queued(threads, share, call):
    current_share.set(share)
    task = asyncio.create_task(threads.run(call))
    for _ in range(3):
        await asyncio.sleep(0)
    return task


def test_a_door_goes_next_though_another_collection_has_filled_the_queue(threads):
    order, held = [], threading.Event()

    async def run():
        tasks = [await queued(threads, Share("flood", "first"), held.wait)]
        for share in (*(Share("flood", str(n)) for n in range(100)), Share("acme", "door")):
            tasks.append(await queued(threads, share, lambda share=share: order.append(share)))
        held.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    ends = asyncio.run(run())
    assert (order[0].key, len(order)) == ("door", MOST_WAITING)
    assert sum(isinstance(end, BusyError) for end in ends) == 101 - MOST_WAITING


def test_cancelled_calls_give_their_places_back(threads):
    held, share = threading.Event(), Share("acme", "door")

    async def run():
        tasks = [await queued(threads, share, held.wait) for _ in range(5)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        held.set()
        return await threads.run(lambda: "done")

    assert (asyncio.run(run()), threads.busy) == ("done", 0)


def test_only_the_latest_secrets_are_remembered(monkeypatch):
    monkeypatch.setattr("gaussianface.service.shares.MOST_REMEMBERED", 2)
    shares = RememberedShares()
    for secret in "abac":
        shares.remember(secret, Share("acme", secret))
    assert [*map(shares.recall, "abc")] == [("acme", "a"), UNKNOWN_CALLERS, ("acme", "c")]
