"""What a door keeps on disk: visits that the trail lacks, and whether its key was accepted."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from gaussianface.results.doors import DoorVisit

MOST_WAITING = 50_000

log = logging.getLogger(__name__)


class Spool:
    """A visit is a file until the service has taken it. The folder is made when first needed.

    If the file cannot be written, the visit waits in memory only.
    """

    def __init__(self, folder: Path, service: str = "") -> None:
        self._folder, self._lock = folder, threading.Lock()
        self.problem: str | None = None
        """Why the last visit was not written."""
        self._waiting: dict[str, bytes] = {}
        """Each visit's JSON, by its id."""
        self._accepted = f"accepted-{hashlib.sha256(service.encode()).hexdigest()[:16]}"
        self._key_accepted = os.path.exists(folder / self._accepted)
        for visit in sorted(self._stored(), key=lambda each: str(each.time)):
            self._waiting[visit.id] = visit.model_dump_json().encode()

    def __len__(self) -> int:
        return len(self._waiting)

    def write(self, visit: DoorVisit) -> bool:
        """Returns whether it would survive a power cut. It is not yet sent: `add` does that."""
        if len(self) >= MOST_WAITING:
            return self._fail(f"{MOST_WAITING:,} visits wait for the service, and no more fit.")
        return self._write(f"{visit.id}.json", visit.model_dump_json().encode())

    def add(self, visit: DoorVisit) -> None:
        if self.write(visit) or len(self) < MOST_WAITING:
            with self._lock:
                self._waiting[visit.id] = visit.model_dump_json().encode()

    def oldest(self, count: int) -> list[DoorVisit]:
        with self._lock:
            return [*map(DoorVisit.model_validate_json, islice(self._waiting.values(), count))]

    def remove(self, visits: Iterable[DoorVisit]) -> None:
        for visit in visits:
            self._delete(f"{visit.id}.json")  # If it stays, the service ignores the repeat.
            with self._lock:
                del self._waiting[visit.id]

    @property
    def key_accepted(self) -> bool:
        """Whether that was the last word of the service at this address, even before a restart."""
        return self._key_accepted

    @key_accepted.setter
    def key_accepted(self, accepted: bool) -> None:
        if accepted and not self._key_accepted:
            self._write(self._accepted, b"")
        elif self._key_accepted and not accepted:
            self._delete(self._accepted)
        self._key_accepted = accepted

    def is_writable(self) -> bool:
        """It leaves no new folder, which would be another user's if an installer had asked."""
        new = [each for each in (self._folder, *self._folder.parents) if not os.path.exists(each)]
        written = self._write("trial", b"")
        self._delete("trial")
        with suppress(OSError):
            for folder in new:
                folder.rmdir()
        return written

    def _stored(self) -> Iterable[DoorVisit]:
        with suppress(OSError):
            for file in self._folder.glob("*.json"):
                try:
                    yield DoorVisit.model_validate_json(file.read_bytes())
                except (OSError, ValidationError):
                    log.warning("%s cannot be read, so the trail will lack that visit.", file)

    def _write(self, name: str, content: bytes) -> bool:
        partial = self._folder / f"{name}.partial"
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self._folder / name)
            _sync_folder(self._folder)
        except OSError as error:
            self._delete(partial.name)
            return self._fail(f"`state_dir` cannot be written ({error.strerror}).")
        self.problem = None
        return True

    def _delete(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / name).unlink()

    def _fail(self, problem: str) -> bool:
        if problem != self.problem:
            log.warning("%s", problem, extra={"fields": {"door": self._folder.name}})
        self.problem = problem
        return False


def _sync_folder(folder: Path) -> None:
    """Until then, a power cut can undo a rename."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
