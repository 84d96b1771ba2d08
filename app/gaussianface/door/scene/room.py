"""Remember the empty room, in memory only, and keep it up to date.

The room is the median of one picture a minute, so whatever stays for ten minutes becomes part of
it. Nothing is learnt sooner, unless it is the same room: in another light, or from a camera that
was knocked. No picture is learnt while somebody is in it.
"""

import math
from collections import deque
from collections.abc import Callable

import cv2
import numpy as np

from gaussianface.door.camera.frames import Area, Frame
from gaussianface.door.heads import Head
from gaussianface.door.scene.alignment import aligned
from gaussianface.door.scene.figures import beside
from gaussianface.door.scene.views import Comparison, Mask, View

SAMPLE_SECONDS, SAMPLES = 60, 21
MOST_CHANGED = 0.25  # Of a steady picture. Trees and traffic may go on moving.
# How long a picture must be steady: to be the first, the first if it has a face in it, the same
# room in another light, and the same room from a camera that has moved.
FIRST_SECONDS, POSTER_SECONDS, LIGHT_SECONDS, KNOCK_SECONDS = 0.3, 2, 2, 20
DOUBTFUL_SECONDS = 60  # For this long, a first picture that may be wrong gives way to an empty one.
MOST_HIDDEN = 0.005
THICK = np.ones((9, 9), np.uint8)  # The edge of a shadow is thinner than this, and a screen is not.
# The most that a poster's face disagrees with the room. In poor light it may be more, which is
# allowed for a known poster that is found within this step of where it hangs.
POSTER, KNOWN_POSTER, POSTERS_STEP = 0.3, 0.7, 0.1
BARE_SHARE = 0.9  # Of a place that somebody has left, this much agrees with the room.


class _Memory:
    """The room in colour, or in a camera's night mode."""

    def __init__(self, view: View) -> None:
        self.view, self._samples = view, deque([view.pixels] * SAMPLES, SAMPLES)

    def add(self, view: View) -> None:
        self._samples.append(view.pixels)
        ranked = np.sort(np.stack(self._samples, -1), kind="stable")
        self.view = View(np.ascontiguousarray(ranked[..., SAMPLES // 2]))


class Room:
    def __init__(self, find_faces: Callable[[Frame], list[Head]]) -> None:
        self._find_faces = find_faces
        self._memories: dict[bool, _Memory] = {}
        """By whether they are grey."""
        self._posters: list[tuple[Head, float]] = []
        """With when each was last seen."""
        self._steady: Frame | None = None
        """The frame since which the picture has been steady."""
        self._steady_for = 0.0
        self._a_minute_ago: View | None = None
        self._sampled = self._doubtful_until = -math.inf
        self._compared: tuple[Frame, Comparison | None] | None = None

    @property
    def known(self) -> bool:
        return bool(self._memories)

    def compare(self, frame: Frame) -> Comparison | None:
        """None until the room has been seen empty."""
        if not self._compared or self._compared[0] is not frame:
            memory = self._memory_for(view := View.of(frame.pixels))
            self._compared = frame, Comparison(memory.view, view) if memory else None
        return self._compared[1]

    def shows(self, frame: Frame, head: Head) -> bool:
        """Whether this face is part of the room, as a poster's is."""
        if not (comparison := self.compare(frame)):
            return False
        known = any(poster.distance_to(head) < POSTERS_STEP for poster in self.posters)
        disagreement = comparison.disagreement(_area_of(head, frame, comparison))
        return disagreement < (KNOWN_POSTER if known else POSTER)

    def is_bare_at(self, frame: Frame, head: Head) -> bool:
        """Whether nothing stands where this head was."""
        if not (comparison := self.compare(frame)):
            return False
        alike = comparison.alike[_area_of(head, frame, comparison).slices]
        return bool(np.count_nonzero(alike) >= BARE_SHARE * alike.size)

    @property
    def posters(self) -> list[Head]:
        """The faces that are part of the room."""
        return [head for head, _ in self._posters]

    def learn(self, frame: Frame) -> None:
        """Call this with a frame every second or two, between visits."""
        steady = self._steady
        if not steady or not _is_steady(steady, frame):
            self._steady, self._steady_for = frame, 0
            steady = frame
        before, self._steady_for = self._steady_for, frame.time - steady.time
        relit, knocked = (
            before < each <= self._steady_for for each in (LIGHT_SECONDS, KNOCK_SECONDS)
        )
        first = not self.known or frame.time < self._doubtful_until
        due = frame.time - self._sampled >= SAMPLE_SECONDS
        if not (first or relit or knocked or due) or (view := View.of(frame.pixels)).is_dark:
            return
        if not (memory := self._memory_for(view)):
            self._learn_first(frame, view, steady)
        elif first and self._steady_for >= POSTER_SECONDS and self._is_vacated(frame, view, memory):
            self._start_afresh(frame, view, [])
        elif (relit or knocked) and _is_empty(Comparison(memory.view, view)):
            self._memories[view.is_grey] = _Memory(view)
        elif knocked:
            self._learn_if_same_room(frame, view, memory)
        elif due:
            self._sample(frame, view)

    def _memory_for(self, view: View) -> _Memory | None:
        memory = self._memories.get(view.is_grey) or self._memories.get(not view.is_grey)
        return memory if memory and memory.view.pixels.shape == view.pixels.shape else None

    def _learn_first(self, frame: Frame, view: View, steady: Frame) -> None:
        heads = self._find_faces(frame)
        if _any_moved(heads, frame, Comparison(View.of(steady.pixels), view)):
            self._steady, self._steady_for = frame, 0
        elif self._steady_for >= (POSTER_SECONDS if heads else FIRST_SECONDS):
            self._start_afresh(frame, view, heads)
            # A face may be somebody who stood very still. A decoder may start with flat grey.
            if heads or np.ptp(view.pixels) == 0:
                self._doubtful_until = frame.time + DOUBTFUL_SECONDS

    def _is_vacated(self, frame: Frame, view: View, first: _Memory) -> bool:
        """Whether the first picture's people have left, and nothing else has come."""
        comparison = Comparison(first.view, view)
        same = _is_empty(comparison, within=beside(self.posters, frame, comparison))
        return (same or np.ptp(first.view.pixels) == 0) and not self._find_faces(frame)

    def _learn_if_same_room(self, frame: Frame, view: View, memory: _Memory) -> None:
        moved = aligned(memory.view, view)
        if moved and _is_empty(Comparison(moved[0], view), within=moved[1]):
            self._start_afresh(frame, view, self._find_faces(frame))

    def _start_afresh(self, frame: Frame, view: View, heads: list[Head]) -> None:
        self._memories, self._compared = {view.is_grey: _Memory(view)}, None
        self._posters = [(head, frame.time) for head in heads]
        self._sampled, self._a_minute_ago, self._doubtful_until = frame.time, view, -math.inf

    def _sample(self, frame: Frame, view: View) -> None:
        earlier, self._a_minute_ago, self._sampled = self._a_minute_ago or view, view, frame.time
        heads = self._find_faces(frame)
        new = [head for head in heads if not self.shows(frame, head)]
        if _any_moved(new, frame, Comparison(earlier, view)):
            return
        if view.is_grey not in self._memories:
            other = self._memories[not view.is_grey].view
            self._memories[view.is_grey] = _Memory(other.in_grey if view.is_grey else other)
        self._memories[view.is_grey].add(view)
        self._compared, oldest = None, frame.time - SAMPLES * SAMPLE_SECONDS
        self._posters = [each for each in self._posters if each[1] > oldest]
        self._posters += [(head, frame.time) for head in heads if self.shows(frame, head)]


def _area_of(head: Head, frame: Frame, comparison: Comparison) -> Area:
    return head.square(0.8).scaled(len(comparison.alike) / len(frame.pixels))


def _any_moved(heads: list[Head], frame: Frame, with_earlier: Comparison) -> bool:
    return any(with_earlier.has_moved(_area_of(head, frame, with_earlier)) for head in heads)


def _is_steady(first: Frame, frame: Frame) -> bool:
    same_size = first.pixels.shape == frame.pixels.shape
    return same_size and frame.share_changed(first.thumbnail) <= MOST_CHANGED


def _is_empty(comparison: Comparison, within: Mask | None = None) -> bool:
    hidden = 1 - comparison.visible(within, any_light=True)
    hidden = hidden if within is None else hidden & within
    return float(cv2.morphologyEx(hidden, cv2.MORPH_OPEN, THICK).mean()) < MOST_HIDDEN
