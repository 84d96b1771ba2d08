"""A bounded queue of jobs. API keys get even shares of the workers' time and of the queue."""

from collections import deque
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from gaussianface.errors import BusyError

Item = TypeVar("Item")

FULL = "The service is at its capacity. Try again shortly."


@dataclass
class _KeyState(Generic[Item]):
    waiting: deque[Item] = field(default_factory=deque)
    running: int = 0
    seconds: float = 0
    """Worker time that the key is charged with. Only differences between keys matter."""

    @property
    def accepted(self) -> int:
        return len(self.waiting) + self.running


class FairQueue(Generic[Item]):
    """Holds at most `capacity` jobs, waiting or running. One key alone may use them all.

    The order is start-time fair queueing: the key that has used the least worker time goes next.
    An idle key earns no credit, because its time is raised to `_clock` when it returns. Each key's
    own jobs keep their order.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._keys: dict[str, _KeyState[Item]] = {}
        self._clock = 0.0  # The most `seconds` that any key had when one of its jobs began.

    @property
    def waiting(self) -> int:
        return sum(len(state.waiting) for state in self._keys.values())

    @property
    def accepted(self) -> int:
        return sum(state.accepted for state in self._keys.values())

    def require_room(self, key: str) -> None:
        """Raise `BusyError` if `add` would."""
        self._key_to_displace(key)

    def add(self, key: str, item: Item) -> Item | None:
        """Queue a job, and return the one that it displaces, if any.

        A full queue makes room by dropping the newest waiting job of the key with the most jobs.
        That key must have at least two more jobs than `key`. Otherwise this raises `BusyError`.
        """
        heaviest = self._key_to_displace(key)
        state = self._keys.setdefault(key, _KeyState())
        if not state.waiting:
            state.seconds = max(state.seconds, self._clock)
        state.waiting.append(item)
        return heaviest.waiting.pop() if heaviest else None

    def take(self) -> tuple[str, Item] | None:
        """The next job and its key, or None if none waits. It holds its place until `finish`."""
        ready = {key: state for key, state in self._keys.items() if state.waiting}
        if not ready:
            return None
        # A running job is not charged yet, so keys with fewer of them come first.
        key = min(ready, key=lambda key: (ready[key].running, ready[key].seconds))
        state = ready[key]
        state.running += 1
        self._clock = max(self._clock, state.seconds)
        return key, state.waiting.popleft()

    def finish(self, key: str, seconds: float) -> None:
        """Free the place of a job from `take`, and charge its key with the time that it took."""
        self._keys[key].running -= 1
        self._keys[key].seconds += seconds
        if not self.accepted:  # Nobody is kept waiting, so past use no longer matters.
            self._keys.clear()
            self._clock = 0

    def _key_to_displace(self, key: str) -> _KeyState[Item] | None:
        if self.accepted < self.capacity:
            return None
        own = self._keys[key].accepted if key in self._keys else 0
        heavier = [s for s in self._keys.values() if s.waiting and s.accepted > own + 1]
        if not heavier:
            raise BusyError(FULL)
        return max(heavier, key=lambda state: state.accepted)
