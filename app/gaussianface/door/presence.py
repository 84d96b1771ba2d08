"""For a door without badges: notice that somebody has come near, and later that they have left."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from cv2.typing import MatLike

from gaussianface.door.frames import Frame
from gaussianface.results import Face

FACE_PIXELS = 40  # Frames are reduced until a face that is just near is this wide.
LOOK_SECONDS, SLOW_LOOK_SECONDS = 0.5, 1
EMPTY_LOOKS = 10  # After so many with movement and nobody near, as of trees, it looks less often.
RECHECK_SECONDS = 30  # In case somebody arrived without enough movement.
GONE_SECONDS, GONE_LOOKS = 3, 3
# From one look to the next, a face moves by at most this many of its widths, and keeps this much
# of its size. Somebody who has been judged also stays until their face is this much of `near`.
MOST_STEP, LEAST_SIZE = 2, 0.6


@dataclass
class _Lingerer:
    """Somebody whose visit has had its event, and who has not left."""

    face: Face
    seen: float
    missed_looks: int = 0


class Presence:
    """The service is asked for faces only while something moves, or somebody is near."""

    def __init__(self, detect: Callable[[bytes], list[Face]], near: float) -> None:
        self._detect, self._near = detect, near
        self._background: MatLike | None = None
        self._asked = -math.inf
        self._empty_looks = 0
        self._approaching = False
        self._lingerers: list[_Lingerer] = []

    @property
    def pause(self) -> float:
        """Seconds until the next look."""
        if self._approaching:
            return 0.1
        return SLOW_LOOK_SECONDS if self._empty_looks > EMPTY_LOOKS else LOOK_SECONDS

    def has_arrived(self, frame: Frame) -> bool:
        """Whether the nearest person is new, and has been near for two looks in a row."""
        if not self._worth_asking(frame):
            self._empty_looks = 0
            return False
        faces = self._detect(frame.jpeg(FACE_PIXELS / self._near))
        self._background, self._asked = frame.thumbnail, frame.time
        new = self._follow_lingerers(faces, frame.time)
        near = bool(faces) and size_of(faces[0]) >= self._near
        self._empty_looks = 0 if near else self._empty_looks + 1
        # While a lingerer is missing, a new face may be theirs.
        accounted_for = not any(each.missed_looks for each in self._lingerers)
        waiting = near and faces[0] in new and accounted_for and not frame.repeated
        arrived = waiting and self._approaching
        self._approaching = waiting and not arrived
        return arrived

    def visit_ended(self, visitor: Face | None, time: float) -> None:
        """`visitor` gets no other visit until they have left. With None, they may try again."""
        if visitor:
            self._lingerers.append(_Lingerer(visitor, time))
        self._background = None

    def _worth_asking(self, frame: Frame) -> bool:
        if self._background is None or self._approaching or self._lingerers:
            return True
        return frame.time - self._asked > RECHECK_SECONDS or frame.moved_since(self._background)

    def _follow_lingerers(self, faces: list[Face], time: float) -> list[Face]:
        """Returns the faces that are no lingerer's."""
        new = [*faces]
        for lingerer in self._lingerers:
            last = lingerer.face
            least = LEAST_SIZE * max(self._near, size_of(last))
            steps = {face: _step(last, face) for face in new if size_of(face) >= least}
            if steps and min(steps.values()) < MOST_STEP:
                lingerer.face = min(steps, key=steps.__getitem__)
                lingerer.seen, lingerer.missed_looks = time, 0
                new.remove(lingerer.face)
            else:
                lingerer.missed_looks += 1
        self._lingerers = [
            each
            for each in self._lingerers
            if each.missed_looks < GONE_LOOKS or time - each.seen < GONE_SECONDS
        ]
        return new


def size_of(face: Face) -> float:
    """Its width over the frame's shorter side."""
    return face.box.width / min(face.image_size)


def _step(a: Face, b: Face) -> float:
    """The distance between the faces' centres, in widths of the first."""
    return math.dist(_centre(a), _centre(b)) / size_of(a)


def _centre(face: Face) -> tuple[float, float]:
    box, side = face.box, min(face.image_size)
    return (box.x + box.width / 2) / side, (box.y + box.height / 2) / side
