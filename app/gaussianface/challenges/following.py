"""Choose the face that a challenge is about, and follow it from frame to frame.

The face is looked for where it last was, which needs no scan. If it is not there, or is not the
anchor's person, the whole frame is scanned. So frames may be crops of any size and offset.
"""

import math
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.challenges.light import is_too_dark
from gaussianface.challenges.rules import Seen
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detected_photo import DetectedPhoto
from gaussianface.liveness.pose import Pose
from gaussianface.methods.base import Method
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.observations import Observation, Observer
from gaussianface.pipeline.templates import combine, descriptors_for
from gaussianface.results.faces import SMALL_SIZE

MIDDLE = (0.2, 0.8)  # In widths and heights of the frame: where prominence has fallen to 1/e.
FULL_SHARE = 1 / 6  # Of the long side. A wider face gains nothing, or a near onlooker would win.
FOLLOWED_FACTOR = 2.0  # Keeps the choice from swapping between two faces that are much alike.
RIVAL_SHARE = 0.7  # Of the chosen face's prominence.
MOST_COMPARED = 3
FRAMES_A_SCAN = 16  # So that the verdict can warn of somebody who came into view later.
UNMOVED_TURN, UNMOVED_PITCH, MOST_UNMOVED = 0.03, 6.0, 3


class Track(NamedTuple):
    """What the last frames say about where to look in the next."""

    landmarks: Floats
    size: tuple[int, int]
    """Of the frame that had these landmarks."""
    others: bool = False
    """Whether the last scan that found the face found another too."""
    since_scan: int = 0
    pose: Pose | None = None
    """In the last frame that was described, if that showed the anchor's person."""
    unmoved: int = 0
    """How many frames since then were not described."""


class Anchor(NamedTuple):
    projected: Floats
    """Its template, as `Method.project` gives it."""
    same_score: float
    is_final: bool
    """Until the head has settled, another face may still take the anchor's place."""


class Reading(NamedTuple):
    observation: Observation
    seen: Seen
    projected: Floats


class Followed(NamedTuple):
    """What a frame showed."""

    track: Track | None
    reading: Reading | None = None
    """None if the face was not found, or is `unmoved`."""
    unmoved: bool = False
    """The head is as in the last reading, which stands in for this frame.

    That admits nobody new, since the device could have sent that frame again.
    """
    black: bool = False


class Follower:
    """Reads one frame."""

    def __init__(self, observer: Observer, method: Method, photo: Photo) -> None:
        self._observer, self._method, self._photo = observer, method, photo

    def follow(self, track: Track | None, anchor: Anchor | None) -> Followed:
        if anchor is None or not anchor.is_final:
            return self._choose(track, anchor)
        if track and track.size == self._photo.full_size and track.since_scan < FRAMES_A_SCAN:
            with timed("detect"):
                face = self._observer.finder.find_near(self._photo.pixels, track.landmarks)
            if face and (followed := self._where_it_was(face, track, anchor)):
                return followed
        return self._search(track, anchor)

    def _choose(self, track: Track | None, anchor: Anchor | None) -> Followed:
        """The most prominent face. No reference is used, or two faces would get two chances."""
        if not (faces := self._scan()):
            return Followed(track)
        usable = [face for face in faces if face.side >= SMALL_SIZE] or faces
        followed = [FOLLOWED_FACTOR if self._is_at(track, face) else 1 for face in usable]
        prominences = np.array([self._prominence(face) for face in usable])
        face = usable[best := int(np.argmax(prominences * followed))]
        rivalled = (prominences >= RIVAL_SHARE * prominences[best]).sum() > 1
        reading = self._describe(face, anchor, others := len(faces) > 1)
        reading = reading._replace(seen=reading.seen._replace(rivalled=bool(rivalled)))
        return Followed(Track(face.landmarks, self._photo.full_size, others), reading)

    def _where_it_was(self, face: DetectedFace, track: Track, anchor: Anchor) -> Followed | None:
        """None if this is not the anchor's person."""
        with timed("align"):
            pose = self._observer.pose.estimate(self._photo.pixels, face.landmarks)
        track = track._replace(landmarks=face.landmarks, since_scan=track.since_scan + 1)
        if track.pose and track.unmoved < MOST_UNMOVED and _is_unmoved(track.pose, pose):
            return Followed(track._replace(unmoved=track.unmoved + 1), unmoved=True)
        reading = self._describe(face, anchor, track.others, pose)
        if not _matches(reading, anchor):
            return None
        return Followed(track._replace(pose=pose, unmoved=0), reading)

    def _search(self, track: Track | None, anchor: Anchor) -> Followed:
        """The anchor's person, wherever they are. Failing that, whoever has taken their place."""
        faces = sorted(self._scan(), key=lambda face: self._distance(track, face))
        others, nearest = len(faces) > 1, None
        for face in faces[:MOST_COMPARED]:
            reading = self._describe(face, anchor, others)
            if _matches(reading, anchor):
                pose = Pose(reading.seen.turn, reading.seen.pitch)
                return Followed(
                    Track(face.landmarks, self._photo.full_size, others, 0, pose), reading
                )
            nearest = nearest or reading
        if track and track.others and faces and not self._is_at(track, faces[0]):
            nearest = None  # The face is lost for a moment, and an onlooker is still in view.
        return Followed(track and track._replace(pose=None), nearest)

    def _scan(self) -> list[DetectedFace]:
        with timed("detect"):
            return self._observer.finder.find(self._photo.pixels)

    def _describe(
        self, face: DetectedFace, anchor: Anchor | None, others: bool, pose: Pose | None = None
    ) -> Reading:
        method, detected, likeness = self._method, DetectedPhoto(self._photo, [face]), None
        names = descriptors_for(method)
        prepared = self._observer.prepare_face(detected, face, False, pose)
        observation = self._observer.describe_face(prepared, names)
        with timed("compare"):
            projected = method.project(combine([observation], method).template)
            if anchor:
                likeness = method.compare_projected(anchor.projected, projected).score.item()
        quality, warnings = observation.face.quality, observation.face.warnings
        too_dark = is_too_dark(quality, self._photo.pixels)
        seen = Seen(
            observation.turn, quality.pitch, likeness, warnings, quality.information, too_dark
        )
        return Reading(observation._replace(alone=not others), seen, projected)

    def _prominence(self, face: DetectedFace) -> float:
        """The face's width, less the further it lies from the middle of the frame."""
        offset = (face.centre / self._photo.full_size - 0.5) / MIDDLE
        return min(face.side, FULL_SHARE * max(self._photo.full_size)) * math.exp(
            -(offset @ offset)
        )

    def _distance(self, track: Track | None, face: DetectedFace) -> float:
        """From the followed face's place, or else from the middle, in widths of this face."""
        place = track.landmarks.mean(0) / track.size if track else np.full(2, 0.5)
        return math.dist(place * self._photo.full_size, face.landmarks.mean(0)) / face.side

    def _is_at(self, track: Track | None, face: DetectedFace) -> bool:
        return track is not None and self._distance(track, face) < 0.5


def _matches(reading: Reading, anchor: Anchor) -> bool:
    return reading.seen.likeness is not None and reading.seen.likeness >= anchor.same_score


def _is_unmoved(before: Pose, now: Pose) -> bool:
    return (
        abs(now.turn - before.turn) < UNMOVED_TURN and abs(now.pitch - before.pitch) < UNMOVED_PITCH
    )
