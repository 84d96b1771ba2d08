"""Decide which reads of a badge start a visit."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gaussianface.door.cards import Card
from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.results.doors import LATE_SECONDS

MOST_BYTES, MOST_WAITING = 1024, 100

log = logging.getLogger(__name__)


class Read(NamedTuple):
    badge: str
    time: float
    card: Card | None = None
    refusal: str | None = None
    """Why the card gives no badge. `badge` is then empty."""

    @property
    def is_late(self) -> bool:
        return time.monotonic() - self.time > LATE_SECONDS

    def repeats(self, other: "Read | None") -> bool:
        """Two cards can give one badge. The face must then pass the card that was shown last."""
        return other is not None and self._identity == other._identity

    @property
    def _identity(self) -> tuple[str, str | None]:
        return self.badge, self.card.bits if self.card else None


class Badges:
    """Holds one door's reads until each has had its event. Only the newest gets a visit."""

    def __init__(self, door: str) -> None:
        self._door = door
        self._changed = threading.Condition()
        self._waiting: deque[Read] = deque(maxlen=MOST_WAITING)
        self._visiting: Read | None = None
        self._resting: Read | None = None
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
            self.ignore("It is not a badge's number in UTF-8.")
            return
        self.add(Read(badge, time.monotonic()))

    def add(self, read: Read) -> None:
        with self._changed:
            last = self._resting
            if last and read.repeats(last) and read.time - last.time < self._rest_seconds:
                self._resting = read
            elif not read.repeats(self._visiting) or read.refusal:
                others = [each for each in self._waiting if each.badge != read.badge]
                self._waiting = deque([*others, read], MOST_WAITING)
                self._changed.notify()

    def ignore(self, why: str) -> None:
        log.warning("A badge was ignored. %s", why, extra={"fields": {"door": self._door}})

    def take(self, timeout: float) -> Read | None:
        """The oldest read. Its badge's further reads are ignored until `finish`."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting, timeout)
            read = self._waiting.popleft() if self._waiting else None
            self._visiting = read
            return read

    @property
    def another_was_read(self) -> bool:
        return bool(self._waiting)

    @property
    def are_all_answered(self) -> bool:
        with self._changed:
            return self._visiting is None and not self._waiting

    def finish(self, rest_seconds: float) -> None:
        """End the visit. Its badge counts again once it has gone unread for `rest_seconds`."""
        with self._changed:
            if self._visiting is not None:
                last = self._visiting._replace(time=time.monotonic())
                self._resting = last if rest_seconds else None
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
