"""The clock of every server and store that a test starts. It is set right after each test."""

import multiprocessing
import time

FRAME_SECONDS = 0.25  # Between two frames of a simulated person.
SLOWED_SPEED = 0.01  # Not 0, so that events keep their order.


class SharedClock:
    """Its numbers are in shared memory, so a forked server sees each move at once."""

    def __init__(self):
        self._ahead = multiprocessing.RawValue("d")
        self._slowed_at = multiprocessing.RawValue("d")

    def __call__(self):
        now = time.time()
        if slowed_at := self._slowed_at.value:
            now = slowed_at + SLOWED_SPEED * (now - slowed_at)
        return now + self._ahead.value

    def advance(self, seconds):
        self._ahead.value += seconds

    def slow_down(self):
        """From now on little but `advance` moves it, so a busy machine misses no time limit."""
        self._slowed_at.value = self._slowed_at.value or time.time()

    def next_frame(self):
        self.slow_down()
        self.advance(FRAME_SECONDS)

    def reset(self):
        self._ahead.value = self._slowed_at.value = 0


clock = SharedClock()
