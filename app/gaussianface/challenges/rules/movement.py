"""Tell a head that travels between poses from photos of the poses, shown one after another."""

from collections.abc import Collection

from gaussianface.challenges.rules.plan import LEFT, RIGHT

REACH = 0.18
"""How far from rest a head must turn. It is about 20 degrees."""
CLEAR, UNMISTAKABLE = 0.25, 0.33
"""Turns that count in one frame. The first must follow a frame that was under way."""
UNDER_WAY = 0.07
"""How far from rest a head has clearly left it."""
BETWEEN = (0.25, 0.75)
"""A frame lies between rest and a turned frame if its turn is within these shares of that one's."""
LARGEST_STEP, FASTEST_TURN = 0.33, 2.6  # In one frame, and in one second.
STEADY_TURN = 0.45  # Further out, a small movement changes the turn a lot.


def is_jump(before: float, after: float, seconds: float) -> bool:
    """Whether the turn changed faster than a head can."""
    before, after = (max(-STEADY_TURN, min(each, STEADY_TURN)) for each in (before, after))
    return abs(after - before) > max(LARGEST_STEP, FASTEST_TURN * seconds)


def side_reached(before: float, now: float) -> int | None:
    """The side that the head has reached, given the turns from rest of two frames in a row.

    A turn that only just reaches must last for both frames, or a wobble would count as one.
    """
    for side in (LEFT, RIGHT):
        earlier = side * before
        least = REACH if earlier >= REACH else CLEAR if earlier >= UNDER_WAY else UNMISTAKABLE
        if side * now >= least:
            return side
    return None


def travelled(hundredths: Collection[int], rest: float, side: int) -> bool:
    """Whether the turns that were seen include a full one to this side, and one on the way there.

    This does not depend on the time between frames, which an attacker could stretch.
    """
    away = [turn for each in hundredths if (turn := side * (each / 100 - rest)) >= UNDER_WAY]
    least, most = BETWEEN
    return any(least <= near / far <= most for far in away if far >= REACH for near in away)
