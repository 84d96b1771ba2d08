"""Limit the memory that request bodies take, and share it evenly between API keys.

An upload takes no place in the workers' queue until it is whole, so slow callers hold nobody up.
When the budget is spent, the key that holds the most loses its oldest unfinished upload. A key
within its even share loses nothing, even if other keys' queued photos have used up the budget.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from gaussianface.errors import BusyError, InvalidRequestError
from gaussianface.settings import Settings

BYTES_PER_WORKER = 100 * 2**20  # More than the largest body.
NO_ROOM = "The service holds too many uploads. Try again shortly."


@dataclass(eq=False)
class Upload:
    """One request's body, as the budget counts it."""

    key: str
    size: int = 0
    dropped: bool = False


class UploadBudget:
    def __init__(self, settings: Settings) -> None:
        self.held = 0
        """Bytes of all bodies in memory."""
        self._held_by_key = Counter[str]()
        self._budget, self._seconds = settings.workers * BYTES_PER_WORKER, settings.upload_seconds
        self._unfinished: dict[Upload, asyncio.Timeout] = {}  # Oldest first.

    @contextmanager
    def holding(self, key: str) -> Iterator[Upload]:
        """Count a body against the caller named `key`, for as long as its request lasts."""
        upload = Upload(key)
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
            oldest = max(self._unfinished, key=lambda each: self._held_by_key[each.key])
            if self._held_by_key[oldest.key] <= self._budget / len(self._held_by_key):
                break
            self._drop(oldest)
        if upload.dropped:
            raise BusyError(NO_ROOM)

    def _drop(self, upload: Upload) -> None:
        self._count(upload, -upload.size)
        upload.dropped = True
        if not (deadline := self._unfinished.pop(upload)).expired():
            deadline.reschedule(0)

    def _count(self, upload: Upload, size: int) -> None:
        upload.size += size
        self.held += size
        self._held_by_key[upload.key] += size
        if not self._held_by_key[upload.key]:
            del self._held_by_key[upload.key]
