"""Judge each frame of a visit: does the room show round this head, with no screen between?"""

from collections import Counter, deque
from typing import Literal, TypeAlias

import numpy as np

from gaussianface.door.camera.frames import Frame
from gaussianface.door.heads import Head
from gaussianface.door.scene.figures import CHEST, area_of, beside
from gaussianface.door.scene.outline import outline_round
from gaussianface.door.scene.room import Room
from gaussianface.door.scene.views import Mask

Cause: TypeAlias = Literal["room_unknown", "room_hidden", "screen_outline", "poster"]

# Lengths are in units, which is the distance from the eyes to the mouth.
# Rays go out from the eyes, from a little below one ear, over the head, to the other.
RAYS = np.exp(-1j * np.radians(np.arange(-15, 196, 6)))[:, None] * np.linspace(1.2, 3.4, 12)
LEAST_OPEN = 0.15  # The share of rays that must reach the room.
SIDE_WEIGHTS = (1, 1, 2, 1.5)  # As in `Outline`. Hair often has straight sides, but not a flat top.
LONGEST_BOTTOM = 2  # No more of it counts, since it may be a stripe on a shirt.
SHARE_WEIGHT, MOST_SUSPICION = 3, 9.4
SAME_PLACE = 0.5  # As in `Head.distance_to`.
RECENT_FRAMES, LEAST_CLEAR = 5, 0.6
# The check fails once it has held frames back for this long. One frame counts for at most that.
PATIENCE_SECONDS, LONGEST_FRAME_SECONDS = 2.5, 0.3


class SceneCheck:
    """One person's. A frame passes if it is clear, and so were most of those just before it."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._recent: deque[bool] = deque(maxlen=RECENT_FRAMES)
        self._causes: Counter[Cause] = Counter()
        self._held_back, self._time = 0.0, -np.inf

    def passes(self, frame: Frame, head: Head) -> bool:
        if cause := why_hidden(self._room, frame, head):
            self._causes[cause] += 1
        self._recent.append(not cause)
        passes = not cause and sum(self._recent) >= LEAST_CLEAR * len(self._recent)
        if not passes:
            self._held_back += min(frame.time - self._time, LONGEST_FRAME_SECONDS)
        self._time = frame.time
        return passes

    @property
    def has_failed(self) -> bool:
        """The time is summed over the visit, so a screen cannot wait for its lucky frames."""
        return self._held_back > PATIENCE_SECONDS

    @property
    def cause(self) -> Cause:
        """The commonest one."""
        return self._causes.most_common(1)[0][0]


def why_hidden(room: Room, frame: Frame, head: Head) -> Cause | None:
    if not (comparison := room.compare(frame)):
        return "room_unknown"
    # A face that moves where the room has one may be a paused video that has begun to play.
    if any(poster.distance_to(head) < SAME_PLACE for poster in room.posters):
        return "poster"
    visible = comparison.visible(beside([head], frame, comparison))
    if (share := open_share(visible, frame, head)) < LEAST_OPEN:
        return "room_hidden"
    return "screen_outline" if suspicion(frame, head, visible, share) > MOST_SUSPICION else None


def suspicion(frame: Frame, head: Head, visible: Mask, share_open: float) -> float:
    """The length of the straight sides, with more for a hidden room and for missing shoulders."""
    outline = outline_round(head, frame.pixels, visible)
    sides = np.dot(SIDE_WEIGHTS, outline._replace(bottom=min(outline.bottom, LONGEST_BOTTOM)))
    chest = visible[area_of(CHEST, head, len(visible) / len(frame.pixels)).slices]
    no_chest = chest.mean() if chest.size else 0
    return float(sides + SHARE_WEIGHT * (1 - share_open + no_chest))


def open_share(visible: Mask, frame: Frame, head: Head) -> float:
    points = (complex(*head.eyes) + head.unit * RAYS) * len(visible) / len(frame.pixels)
    columns, rows = np.floor(points.real).astype(int), np.floor(points.imag).astype(int)
    inside = (rows >= 0) & (rows < len(visible)) & (columns >= 0) & (columns < visible.shape[1])
    return float((inside & (visible[rows * inside, columns * inside] > 0)).any(1).mean())
