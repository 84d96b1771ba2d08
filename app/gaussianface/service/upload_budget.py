"""Limit the memory that request bodies take. Collections share it evenly, and so do their keys.

An upload takes no place in the workers' queue until it is whole, so slow callers hold nobody up.
When the budget is spent, the largest key of the largest collection loses its oldest unfinished
upload. A collection or a key within its even share loses nothing, even if others' queued photos
have used up the budget.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from gaussianface.errors import BusyError, InvalidRequestError
from gaussianface.settings import Settings
from gaussianface.workers.fair_queue import Share

BYTES_PER_WORKER = 100 * 2**20  # More than the largest body.
NO_ROOM = "The service holds too many uploads. Try again shortly."


@dataclass(eq=False)
class Upload:
    """One request's body, as the budget counts it."""

    share: Share
    size: int = 0
    dropped: bool = False


class UploadBudget:
    def __init__(self, settings: Settings) -> None:
        self.held = 0
        """Bytes of all bodies in memory."""
        self._by_collection = defaultdict[str, Counter[str]](Counter)  # Then by key.
        self._budget, self._seconds = settings.workers * BYTES_PER_WORKER, settings.upload_seconds
        self._unfinished: dict[Upload, asyncio.Timeout] = {}  # Oldest first.

    @contextmanager
    def holding(self, share: Share) -> Iterator[Upload]:
        """Count a body against `share`, for as long as its request lasts."""
        upload = Upload(share)
        try:
            yield upload
        finally:
            self._count(upload, -upload.size)

    @asynccontextmanager
    async def receiving(self, upload: Upload) -> AsyncIterator[None]:
        """Wraps the reading of a body, and ends it if it takes too long or is dropped."""
        try:
            async with asyncio.timeout(self._seconds) as self._unfinished[upload]:
                yield
        except TimeoutError as error:
            if upload.dropped:
                raise BusyError(NO_ROOM) from error
            detail = f"The body did not arrive within {self._seconds:g} seconds."
            raise InvalidRequestError(detail) from error
        finally:
            self._unfinished.pop(upload, None)

    def grow(self, upload: Upload, size: int) -> None:
        """Count `size` more bytes, and drop uploads to make room. Raises if this one is dropped."""
        self._count(upload, size)
        while self.held > self._budget and not upload.dropped:
            if (excess := self._upload_to_drop()) is None:
                break
            self._drop(excess)
        if upload.dropped:
            raise BusyError(NO_ROOM)

    def _upload_to_drop(self) -> Upload | None:
        totals = {name: keys.total() for name, keys in self._by_collection.items()}
        even = self._budget / len(totals)
        over: dict[Upload, tuple[int, int]] = {}
        for upload in self._unfinished:
            collection, key = upload.share
            if totals.get(collection, 0) > even:
                keys = self._by_collection[collection]
                if keys[key] > even / len(keys):
                    over[upload] = totals[collection], keys[key]
        return max(over, key=over.__getitem__, default=None)

    def _drop(self, upload: Upload) -> None:
        self._count(upload, -upload.size)
        upload.dropped = True
        if not (deadline := self._unfinished.pop(upload)).expired():
            deadline.reschedule(0)

    def _count(self, upload: Upload, size: int) -> None:
        upload.size += size
        self.held += size
        collection, key = upload.share
        (keys := self._by_collection[collection])[key] += size
        if not keys[key]:
            del keys[key]
        if not keys:
            del self._by_collection[collection]
