"""Collections share the upload budget evenly, and so do the keys of one collection."""

import asyncio
from contextlib import AsyncExitStack

from gaussianface.errors import BusyError
from gaussianface.service.keys import Caller
from gaussianface.service.upload_budget import BYTES_PER_WORKER, UploadBudget
from gaussianface.settings import Settings
from gaussianface.workers.fair_queue import Share


def dropped(*uploads):
    """Which uploads are dropped. Each is a collection, a key and its percentage of the budget."""

    async def stall(budget, upload, percent):
        async with budget.receiving(upload):
            budget.grow(upload, percent * BYTES_PER_WORKER // 100)
            await asyncio.Future()

    async def run():
        budget, tasks = UploadBudget(Settings(workers=1)), []
        async with AsyncExitStack() as stack:
            for *share, percent in uploads:
                upload = stack.enter_context(budget.holding(Share(*share)))
                tasks.append(asyncio.create_task(stall(budget, upload, percent)))
            for _ in range(5):
                await asyncio.sleep(0)
            for task in tasks:
                task.cancel()
            ends = await asyncio.gather(*tasks, return_exceptions=True)
        assert budget.held == 0
        return [index for index, end in enumerate(ends) if isinstance(end, BusyError)]

    return asyncio.run(run())


def test_many_small_keys_do_not_push_out_another_collections_large_upload():
    flood = [("flood", f"key {number}", 6) for number in range(16)]
    assert dropped(*flood, ("acme", "door", 20)) == [0, 1, 2]


def test_within_a_collection_the_largest_key_loses_its_oldest_upload():
    flood = [("acme", "flood", 30)] * 2
    assert dropped(("acme", "door", 10), *flood, ("other", "door", 40)) == [1]


def test_only_a_key_of_all_collections_counts_against_the_one_that_it_names():
    assert Caller("admin", "operator").share("acme") == ("acme", "operator")
    assert Caller("admin", "bound", collection="own").share("acme") == ("own", "bound")
    assert Caller("door", "unbound").share("acme") == ("default", "unbound")
