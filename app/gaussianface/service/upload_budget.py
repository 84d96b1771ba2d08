"""One budget of memory for the bodies of all requests.

An upload takes no place in the workers' queue until it is whole, so slow callers hold nobody up.
When the budget is spent, the oldest unfinished upload is dropped.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from gaussianface.errors import BusyError, InvalidRequestError
from gaussianface.settings import Settings

BYTES_PER_WORKER = 100 * 2**20  # More than the largest body.
NO_ROOM = "The service holds too many uploads. Try again shortly."


class Upload:
    def __init__(self) -> None:
        self.size, self.dropped = 0, False


class UploadBudget:
    def __init__(self, settings: Settings) -> None:
        self.held = 0
        self._budget, self._seconds = settings.workers * BYTES_PER_WORKER, settings.upload_seconds
        self._unfinished: dict[Upload, asyncio.Timeout] = {}

    @contextmanager
    def holding(self) -> Iterator[Upload]:
        """For as long as the request lasts."""
        try:
            yield (upload := Upload())
        finally:
            self.held -= upload.size

    @asynccontextmanager
    async def receiving(self, upload: Upload) -> AsyncIterator[None]:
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
        upload.size += size
        self.held += size
        while self.held > self._budget and not upload.dropped:
            oldest = next(iter(self._unfinished))
            self.held, oldest.size, oldest.dropped = self.held - oldest.size, 0, True
            if not (deadline := self._unfinished.pop(oldest)).expired():
                deadline.reschedule(0)
        if upload.dropped:
            raise BusyError(NO_ROOM)
