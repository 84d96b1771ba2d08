"""Measure the link that carries a challenge's frames, and say how much time its delay is given.

A device can make its link look as slow as it likes, so nothing here is trusted to be true. Extra
time to answer also lengthens the prompt that is held back, which leaves a recording's chance alone.
"""

from statistics import median_low
from typing import NamedTuple

THIN_SECONDS, SLOWEST_SECONDS = 0.5, 1.1
"""Gaps between frames beyond which a head must turn slowly, and is seldom seen on its way."""
USUAL_DELAY, LONGEST_DELAY = 0.5, 3.2
ALLOWANCE_FACTOR, MOST_ALLOWANCE = 1.5, 3.0
FRAMES_MEASURED, REQUESTS_MEASURED = 9, 3


class Arrival(NamedTuple):
    """How a frame came. The default is a frame that was sent alone."""

    position: int = 0
    frames: int = 1
    """The frame is at `position` among the `frames` of its request."""
    round_trip: float = 0
    """How many seconds the device says that its requests take."""

    @property
    def frames_after(self) -> int:
        return self.frames - 1 - self.position


ALONE = Arrival()


class Link(NamedTuple):
    frame_gaps: tuple[float, ...] = ()
    request_gaps: tuple[float, ...] = ()
    """Seconds between the latest frames, and between the latest requests."""
    round_trip: float = 0
    seconds: float = 0
    """For how long it has been measured."""

    def after(self, gap: float, arrival: Arrival) -> "Link":
        """With a request that came `gap` seconds after the last. Its frames share that time."""
        frame_gaps = self.frame_gaps + (gap / arrival.frames,) * arrival.frames
        request_gaps = (*self.request_gaps, gap)[-REQUESTS_MEASURED:]
        return Link(
            frame_gaps[-FRAMES_MEASURED:], request_gaps, arrival.round_trip, self.seconds + gap
        )

    @property
    def last_frame_gap(self) -> float:
        return self.frame_gaps[-1] if self.frame_gaps else 0

    @property
    def delay(self) -> float:
        """What the link adds to an answer: a round trip, and the wait for the next request.

        A device that waits for each reply need not state its round trip, which is then the gap.
        """
        gap = median_low(self.request_gaps or [0])
        return max(self.round_trip, gap) + gap

    @property
    def is_measured(self) -> bool:
        """A link that is too narrow shows it only once its requests have had time to pile up."""
        return self.seconds >= 2 * self.round_trip

    @property
    def is_thin(self) -> bool:
        return median_low(self.frame_gaps or [0]) > THIN_SECONDS

    @property
    def is_too_slow(self) -> bool:
        return median_low(self.frame_gaps or [0]) > SLOWEST_SECONDS or self.delay > LONGEST_DELAY

    @property
    def allowance(self) -> float:
        """Extra seconds to answer a prompt. The factor leaves room for a delay that varies."""
        return min(ALLOWANCE_FACTOR * max(0, self.delay - USUAL_DELAY), MOST_ALLOWANCE)
