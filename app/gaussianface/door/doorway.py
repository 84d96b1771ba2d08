"""What one camera sees: the room, and the people in it."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike

from gaussianface.door.camera.frames import Area, Frame, as_jpeg, reduced
from gaussianface.door.heads import Head
from gaussianface.door.people import People, Person
from gaussianface.door.scene.room import Room
from gaussianface.door.settings import DoorSettings
from gaussianface.results import Face

# What is sent to find faces is reduced to this side, or until the nearest face is this wide.
LONGEST_SIDE, FACE_PIXELS = 1280, 110
# Seconds between looks: at somebody who walks, as a rule, with only trees moving, and with badges.
QUICK_SECONDS, LOOK_SECONDS, SLOW_SECONDS, BADGE_SECONDS = 0.1, 0.5, 1, 2
EMPTY_LOOKS = 10  # After so many with movement and nobody there, it looks less often.
RECHECK_SECONDS = 30  # In case somebody arrived without enough movement.
MOVEMENT = 0.0015  # The share of the picture that must change.
SPECK = np.ones((3, 3), np.uint8)
MARGIN = 0.08  # Round what has changed, as a share of the frame's height.


class Doorway:
    """The service is asked for faces only while something moves, or somebody is there."""

    def __init__(self, detect: Callable[[bytes], list[Face]], settings: DoorSettings) -> None:
        self._detect, self._settings = detect, settings
        self.room, self.people = Room(self._every_face), People()
        self._thumbnail: MatLike | None = None
        self._looked = -math.inf
        self._empty_looks = 0

    @property
    def pause(self) -> float:
        """Seconds until `watch` should have its next frame."""
        if not self.room.known:
            return 2 * QUICK_SECONDS if self._empty_looks < EMPTY_LOOKS else SLOW_SECONDS
        if self._settings.badge:
            return BADGE_SECONDS
        if any(each.is_walking for each in self.people.in_view):
            return QUICK_SECONDS
        return SLOW_SECONDS if self._empty_looks > EMPTY_LOOKS else LOOK_SECONDS

    def watch(self, frame: Frame) -> Person | None:
        """Call this between visits. At a door without badges, it returns whose turn it is."""
        self.room.learn(frame)
        if not self.room.known:
            self._empty_looks += 1
        if self._settings.badge:
            return None
        moved = self._thumbnail is None or frame.share_changed(self._thumbnail) > MOVEMENT
        if not (moved or self.people or frame.time - self._looked > RECHECK_SECONDS):
            self._empty_looks = 0
            return None
        self.look(frame)
        if self.room.known:
            self._empty_looks = 0 if self.people else self._empty_looks + 1
        return None if frame.repeated else next(iter(self.waiting(frame)), None)

    def waiting(self, frame: Frame) -> list[Person]:
        """Who may have the next visit, in order."""
        people = self.people.at_the_front()
        if self._settings.badge:
            return people
        near = self._settings.near * min(frame.pixels.shape[:2])
        return [
            each
            for each in people
            if not each.served and not each.is_walking and each.head.width >= near
            if each.moved or self.room.known  # Until then, it may be a poster.
        ]

    def look(self, frame: Frame) -> None:
        """Find the people in this frame. A face that is part of the room is nobody."""
        area = self._changed_area(frame)
        heads = self._heads_in(frame, area) if area else []
        heads = [head for head in heads if not self.room.shows(frame, head)]
        self.people.follow(frame, heads, lambda head: self.room.is_bare_at(frame, head))
        self._thumbnail, self._looked = frame.thumbnail, frame.time

    def _every_face(self, frame: Frame) -> list[Head]:
        return self._heads_in(frame, Area(0, 0, *frame.pixels.shape[1::-1]))

    def _changed_area(self, frame: Frame) -> Area | None:
        """Only this is sent, so that a small face in a large frame keeps its pixels."""
        height, width = frame.pixels.shape[:2]
        if not (comparison := self.room.compare(frame)):
            return Area(0, 0, width, height)
        x, y, across, down = cv2.boundingRect(cv2.erode(1 - comparison.alike, SPECK))
        if not across:
            return None
        margin = round(MARGIN * len(comparison.alike))
        area = Area(max(0, x - margin), max(0, y - margin), x + across + margin, y + down + margin)
        return area.scaled(height / len(comparison.alike))

    def _heads_in(self, frame: Frame, area: Area) -> list[Head]:
        part = frame.pixels[area.slices]
        widths = [each.head.width for each in self.people.in_view if frame.time - each.seen < 1]
        scale = min(LONGEST_SIDE / max(part.shape), FACE_PIXELS / max(widths, default=1))
        sent = reduced(part, scale)
        scale = len(sent) / len(part)
        return [Head.of(face, area[:2], scale) for face in self._detect(as_jpeg(sent))]
