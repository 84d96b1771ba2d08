"""Decide which reads of a badge start a visit."""

import logging
import threading
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id

LATE_SECONDS = 3  # A read that has waited longer starts nothing.
MOST_BYTES = 1024

log = logging.getLogger(__name__)


class _Read(NamedTuple):
    badge: str
    time: float


class Badges:
    """Holds one door's newest read, so that reads never queue up."""

    def __init__(self, door: str) -> None:
        self._door = door
        self._changed = threading.Condition()
        self._waiting: _Read | None = None
        self._visiting: str | None = None
        self._resting: _Read | None = None
        self._rest_seconds = 0.0

    def offer(self, payload: bytes, retained: bool = False) -> None:
        if not payload.strip():
            return  # An empty message is how a retained one is cleared.
        if retained:
            self.ignore("It was retained. Set the reader to publish without retain.")
            return
        try:
            badge = clean_id(payload[:MOST_BYTES].decode("utf-8-sig").strip())
        except (UnicodeError, InvalidRequestError):
            self.ignore("It is not a subject's id in UTF-8.")
            return
        with self._changed:
            now, resting = time.monotonic(), self._resting
            if resting and resting.badge == badge and now - resting.time < self._rest_seconds:
                self._resting = _Read(badge, now)
            elif badge != self._visiting:
                self._waiting = _Read(badge, now)
                self._changed.notify()

    def ignore(self, why: str) -> None:
        log.warning("A badge was ignored. %s", why, extra={"fields": {"door": self._door}})

    def take(self, timeout: float) -> str | None:
        """The badge whose visit starts now. Its further reads are ignored until `finish`."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            read, self._waiting = self._waiting, None
            if read and time.monotonic() - read.time > LATE_SECONDS:
                self.ignore("The door was busy for too long after it was read.")
                read = None
            self._visiting = read.badge if read else None
            return self._visiting

    @property
    def another_was_read(self) -> bool:
        return self._waiting is not None

    def finish(self, rest_seconds: float) -> None:
        """End the visit. Its badge counts again once it has gone unread for `rest_seconds`."""
        with self._changed:
            if self._visiting is not None:
                self._resting = _Read(self._visiting, time.monotonic())
                self._visiting, self._rest_seconds = None, rest_seconds


def read_lines(lines: Iterable[bytes], doors: Mapping[str, Badges]) -> None:
    """Each line is a badge. With several doors, it is a door's name, a space and the badge."""
    for line in lines:
        if len(doors) == 1:
            next(iter(doors.values())).offer(line)
            continue
        name, _, badge = line.strip().partition(b" ")
        if door := doors.get(name.decode(errors="replace")):
            door.offer(badge)
        elif name:
            log.warning("A badge was ignored. Start its line with the door's name and a space.")
