"""The challenges whose frames this replica is reading, and whether it has room for another.

A challenge takes a place with its first frame. One that has shown a prompt always gets a place, so
an overloaded service turns new challenges away and keeps up with those under way.
"""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gaussianface.arrays import Floats
from gaussianface.challenges.following import Reading, Track
from gaussianface.challenges.rows import ChallengeRow
from gaussianface.errors import BusyError
from gaussianface.results import Face
from gaussianface.storage.model_registry import Model
from gaussianface.times import Clock
from gaussianface.workers.fair_queue import ReservedShare, Share

NO_ROOM = "The service is running as many challenges as it can. Try again shortly."
PLACES_A_WORKER = 8
QUICK_SECONDS, SLOW_SECONDS = 0.06, 0.4  # From a frame's arrival to its reply.
GROWTH_SECONDS = 0.5  # Between two challenges beyond the usual number, to see what each costs.
ACTIVE_SECONDS, KEPT_SECONDS = 1.0, 3.0  # After a challenge's last request.
SMOOTHING = 0.1


@dataclass(eq=False)
class Place:
    """What is kept in memory between a challenge's requests. Losing it costs only time."""

    owner: Share
    """That of the key which made the challenge."""
    share: ReservedShare
    used_at: float
    requests: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while one request's frames are read. The others wait in order."""
    models: list[Model] = field(default_factory=list)
    row: ChallengeRow | None = None
    """As the last request stored it."""
    track: Track | None = None
    reading: Reading | None = None
    anchor: tuple[Face, Floats] | None = None
    """The anchor's face, by which it is told from an earlier anchor, and `Reading.projected`."""
    release: asyncio.TimerHandle | None = None


class RunningChallenges:
    def __init__(self, workers: int, clock: Clock) -> None:
        self._workers, self._clock = workers, clock
        self._places: dict[str, Place] = {}
        self._frame_seconds, self._admitted_at = 0.0, -math.inf

    @property
    def is_crowded(self) -> bool:
        """Whether challenges must wait for each other's frames."""
        return len(self._active_owners()) > self._workers

    def share_of(self, challenge_id: str) -> ReservedShare | None:
        place = self._places.get(challenge_id)
        return place.share if place else None

    def require_room(self, owner: Share) -> None:
        """Raise `BusyError` if a new challenge of this key would have to wait.

        A key with none running may go over by one a worker, and a collection with none by two, so
        that a crowd at a login does not keep a door shut.
        """
        now, owners = self._clock(), self._active_owners()
        spare = (owner not in owners) + all(each.collection != owner.collection for each in owners)
        if len(owners) < self._workers * (PLACES_A_WORKER + spare):
            has_room = spare or len(owners) < self._workers or self._frame_seconds < SLOW_SECONDS
        else:  # A fast machine carries more.
            has_room = (
                self._frame_seconds < QUICK_SECONDS and now - self._admitted_at > GROWTH_SECONDS
            )
        if not has_room:
            raise BusyError(NO_ROOM)

    @contextmanager
    def place(self, challenge_id: str, owner: Share, under_way: bool) -> Iterator[Place]:
        """The challenge's place, for one request. Raises `BusyError` if a new one gets none."""
        if (place := self._places.get(challenge_id)) is None:
            if not under_way:
                self.require_room(owner)
            share = ReservedShare(owner.collection, f"challenge {challenge_id}")
            self._admitted_at = self._clock()
            place = self._places[challenge_id] = Place(owner, share, self._admitted_at)
        if place.release:
            place.release.cancel()
        place.requests += 1
        try:
            yield place
        finally:
            place.requests -= 1
            place.used_at = self._clock()
            if not place.requests and self._places.get(challenge_id) is place:
                later = asyncio.get_running_loop().call_later
                place.release = later(KEPT_SECONDS, self.release, challenge_id)

    def release(self, challenge_id: str) -> None:
        if (place := self._places.pop(challenge_id, None)) and place.release:
            place.release.cancel()

    def measure(self, frame_seconds: float) -> None:
        """Note how long the service took over a frame, with its waits."""
        self._frame_seconds += SMOOTHING * (frame_seconds - self._frame_seconds)

    def _active_owners(self) -> list[Share]:
        now, places = self._clock(), self._places.values()  # The clock may have been set back.
        return [p.owner for p in places if p.requests or 0 <= now - p.used_at < ACTIVE_SECONDS]
