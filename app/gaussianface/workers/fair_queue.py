"""A bounded queue of jobs. Collections get even shares of the workers' time and of the queue.

The keys of a collection get even parts of its share, so a collection gains nothing by making keys.
A running challenge has a `ReservedShare`, which counts as one more key and is never turned away.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from gaussianface.errors import BusyError

Item = TypeVar("Item")

FULL = "The service is at its capacity. Try again shortly."
MOST_RESERVED = 8  # Jobs of one reserved share.


class Share(NamedTuple):
    """Whom a job or an upload counts against: the ids of a collection and of a key."""

    collection: str
    key: str


class ReservedShare(Share):
    """Its jobs take none of the queue's capacity, and are never displaced.

    Whoever hands these out must bound their number.
    """


@dataclass
class _Usage(Generic[Item]):
    """The jobs of a key, of a collection or of the whole queue."""

    waiting: int = 0
    running: int = 0
    reserved: int = 0
    reserved_waiting: int = 0
    """How many of all those jobs, and of the waiting ones, are of a `ReservedShare`."""
    seconds: float = 0
    """Worker time that it is charged with. Only differences between members matter."""
    members: dict[str, "_Usage[Item]"] = field(default_factory=lambda: defaultdict(_Usage))
    """The queue's collections, or a collection's keys."""
    latest_start: float = 0
    """The most `seconds` that any member had when one of its jobs began."""
    jobs: deque[Item] = field(default_factory=deque)
    """A key's waiting jobs, oldest first."""

    @property
    def accepted(self) -> int:
        return self.waiting + self.running

    @property
    def places(self) -> int:
        """How much of the queue's capacity it takes."""
        return self.accepted - self.reserved

    def add_to(self, name: str) -> None:
        """Count a new job for this member. An idle member has earned no credit meanwhile."""
        if not (member := self.members[name]).waiting:
            member.seconds = max(member.seconds, self.latest_start)
        member.waiting += 1

    def start_next(self) -> str:
        """Count a job as begun for the member that has used the least time, and name it."""
        ready = self._with_waiting_jobs()
        # A running job is not charged yet, so members with fewer of them come first.
        name = min(ready, key=lambda name: (ready[name].running, ready[name].seconds))
        self.latest_start = max(self.latest_start, ready[name].seconds)
        ready[name].waiting -= 1
        ready[name].running += 1
        for other, member in [*self.members.items()]:  # `add_to` would forget its time anyway.
            if not member.accepted and member.seconds <= self.latest_start:
                del self.members[other]
        return name

    def heaviest(self, more_than: int = 0) -> str | None:
        """Of the members with a job to drop, the one with the most places, if it has enough."""
        members = self.members.items()
        counts = {name: one.places for name, one in members if one.waiting > one.reserved_waiting}
        heavy = [name for name in counts if counts[name] > more_than]
        return max(heavy, key=counts.__getitem__, default=None)

    def _with_waiting_jobs(self) -> dict[str, "_Usage[Item]"]:
        return {name: member for name, member in self.members.items() if member.waiting}


class FairQueue(Generic[Item]):
    """Holds at most `capacity` jobs, waiting or running. One key alone may use them all.

    The order is start-time fair queueing on two levels: the collection that has used the least
    worker time goes next, and within it the key that has. Each key's own jobs keep their order.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._all = _Usage[Item]()

    @property
    def waiting(self) -> int:
        return self._all.waiting

    @property
    def accepted(self) -> int:
        return self._all.accepted

    def require_room(self, share: Share) -> None:
        """Raise `BusyError` if `add` would."""
        self._share_to_displace(share)

    def add(self, share: Share, item: Item) -> Item | None:
        """Queue a job, and return the one that it displaces, if any.

        A full queue makes room by dropping the newest waiting job of the busiest key in the busiest
        collection. That collection must have at least two more jobs than the caller's. Failing
        that, a key of the caller's collection must have two more than the caller's key. Otherwise
        this raises `BusyError`.
        """
        heaviest = self._share_to_displace(share)
        everybody, collection, key = self._levels(share)
        everybody.waiting += 1
        everybody.add_to(share.collection)
        collection.add_to(share.key)
        key.jobs.append(item)
        if isinstance(share, ReservedShare):
            for level in (everybody, collection, key):
                level.reserved += 1
                level.reserved_waiting += 1
        if heaviest is None:
            return None
        for level in (levels := self._levels(heaviest)):
            level.waiting -= 1
        return levels[-1].jobs.pop()

    def take(self) -> tuple[Share, Item] | None:
        """The next job and its share, or None if none waits. It holds its place until `finish`."""
        if not self.waiting:
            return None
        self._all.waiting -= 1
        self._all.running += 1
        collection = self._all.start_next()
        share = Share(collection, self._all.members[collection].start_next())
        if (levels := self._levels(share))[-1].reserved:
            share = ReservedShare(*share)
            for level in levels:
                level.reserved_waiting -= 1
        return share, levels[-1].jobs.popleft()

    def finish(self, share: Share, seconds: float) -> None:
        """Free the place of a job from `take`, and charge its share with the time that it took."""
        for level in self._levels(share):
            level.running -= 1
            level.reserved -= isinstance(share, ReservedShare)
            level.seconds += seconds
        if not self.accepted:  # Nobody is kept waiting, so past use no longer matters.
            self._all = _Usage()

    def _levels(self, share: Share) -> tuple[_Usage[Item], _Usage[Item], _Usage[Item]]:
        collection = self._all.members[share.collection]
        return self._all, collection, collection.members[share.key]

    def _share_to_displace(self, share: Share) -> Share | None:
        if isinstance(share, ReservedShare):
            if self._levels(share)[-1].reserved >= MOST_RESERVED:
                raise BusyError(FULL)
            return None
        if self._all.places < self.capacity:
            return None
        _, own_collection, own_key = self._levels(share)
        if (collection := self._all.heaviest(own_collection.places + 1)) is not None:
            key = self._all.members[collection].heaviest()
        else:
            collection, key = share.collection, own_collection.heaviest(own_key.places + 1)
        if key is None:
            raise BusyError(FULL)
        return Share(collection, key)
