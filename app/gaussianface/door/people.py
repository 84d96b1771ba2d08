"""Follow each person from frame to frame, by where their face is and by how it looks."""

from collections import deque
from collections.abc import Callable
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gaussianface.door.camera.frames import Frame, reduced
from gaussianface.door.heads import Head

MOST_STEP = 1.6  # From one look to the next, as in `Head.distance_to`.
# A person is forgotten once their place has been empty, or their face unseen, for this long.
GONE_SECONDS, UNSEEN_SECONDS = 3, 10
# The least correlation of two portraits of one person. One pair of strangers in 100 reaches 0.62.
ALIKE = 0.66
LIKENESS_STEPS = 4  # In matching faces to people, a correlation of 1 outweighs this distance.
POSE_DEGREES = 8  # A portrait is kept for each step of the turn.
PORTRAIT_SIZE, PORTRAIT_UNIT = (32, 40), 10  # In pixels: the whole, and from the eyes to the mouth.
MOVED, STILL_SECONDS = 0.06, 1.5  # A face that never moves by this much of its width is a picture.
WALKING = 1.5  # Widths of the face a second.
TURNING_DEGREES, TURNING_SECONDS = 25, 2.5
FRONT, FRONT_IF_TURNING = 0.8, 0.6  # Of the nearest face's width.


Portrait: TypeAlias = NDArray[Any]


class Person:
    def __init__(self, head: Head, time: float, portrait: Portrait) -> None:
        self.head, self.seen = head, time
        """Where their face last was, and when."""
        self.sightings = 0
        self.served = self.moved = False
        self.is_walking = True
        """Until a second look shows otherwise."""
        self.missed = False
        """Whether the latest look did not find them."""
        self._first, self._arrived = head, time
        self._left = False
        """Whether the room has shown in their place since."""
        self._portraits: dict[int, Portrait] = {}
        self._turns: deque[tuple[float, float]] = deque()
        self.note(head, time, portrait)

    @property
    def is_picture(self) -> bool:
        return not self.moved and self.seen - self._arrived > STILL_SECONDS

    @property
    def is_turning(self) -> bool:
        turns = [degrees for _, degrees in self._turns]
        return max(turns) - min(turns) > TURNING_DEGREES

    def note(self, head: Head, time: float, portrait: Portrait) -> None:
        self.is_walking = self.head.distance_to(head) >= WALKING * (time - self.seen)
        self.head, self.seen, self._left = head, time, False
        self.sightings, self.missed = self.sightings + 1, False
        steps = np.linalg.norm(head.landmarks - self._first.landmarks, axis=1)
        self.moved |= bool(steps.mean() > MOVED * head.width)
        self._portraits[_pose(head)] = portrait
        self._turns.append((time, head.face.quality.yaw))
        while self._turns[0][0] < time - TURNING_SECONDS:
            self._turns.popleft()

    def likeness(self, head: Head, portrait: Portrait) -> float | None:
        """With their portraits at about this turn. None if there are none."""
        near = [each for pose, each in self._portraits.items() if abs(pose - _pose(head)) <= 1]
        return max((float(np.vdot(portrait, each)) for each in near), default=None)

    def could_be(self, head: Head, likeness: float | None) -> bool:
        """During a visit the service tells faces apart, so their place is enough."""
        in_place = not self._left and self.head.distance_to(head) <= MOST_STEP
        only_turned = likeness is None and not self.missed
        return (in_place and (only_turned or not self.served)) or (likeness or 0) >= ALIKE

    def has_gone(self, time: float, place_is_empty: bool) -> bool:
        self._left |= place_is_empty
        patience = UNSEEN_SECONDS if self.served and not self._left else GONE_SECONDS
        return time - self.seen > patience


class People:
    def __init__(self) -> None:
        self._known: list[Person] = []
        self.in_view: list[Person] = []
        """Those of the latest look, nearest first."""

    def __bool__(self) -> bool:
        return bool(self._known)

    def follow(self, frame: Frame, heads: list[Head], is_empty: Callable[[Head], bool]) -> None:
        """`is_empty` says whether the frame shows the room where a head was."""
        missing = [each for each in self._known if not each.has_gone(frame.time, False)]
        new = {head: portrait_of(head, frame) for head in heads}
        pairs = [
            (person, head, person.likeness(head, portrait))
            for person in missing
            for head, portrait in new.items()
        ]
        found = []
        for person, head, likeness in sorted(pairs, key=lambda pair: _cost(*pair)):
            if person in missing and head in new and person.could_be(head, likeness):
                person.note(head, frame.time, new.pop(head))
                missing.remove(person)
                found.append(person)
        found += [Person(head, frame.time, portrait) for head, portrait in new.items()]
        self.in_view = sorted(found, key=lambda each: -each.head.width)
        missing = [each for each in missing if not each.has_gone(frame.time, is_empty(each.head))]
        for person in missing:
            person.missed = True
        self._known = [*found, *missing]

    def at_the_front(self) -> list[Person]:
        """Those who may be at the door: first whoever turns their head, and then the nearest."""
        people = [each for each in self.in_view if not each.is_picture] or self.in_view
        return sorted(
            (
                each
                for each in people
                if each.head.width
                >= (FRONT_IF_TURNING if each.is_turning else FRONT) * people[0].head.width
            ),
            key=lambda each: not each.is_turning,
        )


def _cost(person: Person, head: Head, likeness: float | None) -> tuple[bool, bool, float]:
    """Those in view come first. Somebody seen only once or twice may be another's poor frame."""
    likeness = ALIKE if likeness is None else likeness
    distance = person.head.distance_to(head) - LIKENESS_STEPS * likeness
    return person.sightings < 3, person.missed, distance


def _pose(head: Head) -> int:
    return round(head.face.quality.yaw / POSE_DEGREES)


def portrait_of(head: Head, frame: Frame) -> Portrait:
    """The level face's detail, of length 1. It tells neighbours in a queue apart, and no more."""
    area = head.square(1.8)
    whole = frame.pixels[area.slices]
    small = cv2.cvtColor(reduced(whole, PORTRAIT_UNIT / head.unit), cv2.COLOR_BGR2GRAY)
    points = (head.landmarks - np.maximum(area[:2], 0)) * len(small) / len(whole)
    eyes, mouth = complex(*points[:2].mean(0)), complex(*points[3:].mean(0))
    step = (mouth - eyes) / (PORTRAIT_UNIT * 1j)
    corner = eyes - step * complex(PORTRAIT_SIZE[0] / 2, PORTRAIT_SIZE[1] * 0.45)
    matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(small, matrix, PORTRAIT_SIZE, None, flags, cv2.BORDER_REPLICATE)
    light = np.log(level.astype(np.float32) + 24)
    detail = cv2.GaussianBlur(light, (0, 0), 0.7) - cv2.GaussianBlur(light, (0, 0), 3)
    detail = np.tanh(detail / (detail.std() + 1e-6)) * cv2.createHanningWindow(
        PORTRAIT_SIZE, cv2.CV_32F
    )
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6))
