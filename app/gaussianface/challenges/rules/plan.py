"""Draw the sides and the waits of a challenge, so that no recording fits more than one in 20.

Four sides are drawn by tossing a coin, which a recording guesses one time in 16. One challenge in
five also holds a prompt back for longer than the time allowed to answer. A recording that waits
that long is too late in the other challenges, and one that does not is too early in this one.
That leaves 1/16 x 4/5 = 5%. On a slow link both times grow by the same allowance.
"""

from itertools import pairwise
from random import Random
from typing import NamedTuple

LEFT, RIGHT = 1, -1
"""The sign of a turn to the person's own left and right."""
TOSSES = 4
ANSWER_SECONDS, FIRST_ANSWER_SECONDS = 4.0, 6.0
SHORT_WAIT = (0.05, 0.35)
LONG_WAIT_SHARE, LONG_WAIT = 0.2, ANSWER_SECONDS + SHORT_WAIT[1]


class Step(NamedTuple):
    side: int
    wait: float
    """Seconds from when the head is at rest until the prompt is shown."""
    slowly: bool = False
    """Whether the turn is asked for again, because the head was not seen on its way."""

    def wait_with(self, allowance: float) -> float:
        """The wait, where the time to answer is longer by `allowance`."""
        return self.wait + (allowance if self.wait > LONG_WAIT else 0)


def draw_steps(rng: Random) -> tuple[Step, ...]:
    sides = [rng.choice((LEFT, RIGHT)) for _ in range(TOSSES)]
    if len(set(sides)) == 1:  # Both sides must be seen.
        sides.append(-sides[-1])
    elif all(a != b for a, b in pairwise(sides)):  # A video that sweeps to and fro must never fit.
        sides.append(sides[-1])
    waits = [rng.uniform(*SHORT_WAIT) for _ in sides]
    if rng.random() < LONG_WAIT_SHARE:
        waits[rng.randrange(1, TOSSES)] += LONG_WAIT
    return tuple(map(Step, sides, waits))
