"""The interfaces of a face finder, and of the model files from which one is loaded."""

from collections.abc import Hashable
from typing import Protocol

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.results import FaceChoice, Quality


class FaceFinder(Protocol):
    """Each search takes RGB pixels, and lists faces largest first. Threads may share a finder."""

    def find(self, pixels: Pixels) -> list[DetectedFace]:
        """Every face, at any turn. Small faces are looked for only if there is no larger one."""

    def find_quickly(self, pixels: Pixels, choice: FaceChoice | None) -> list[DetectedFace]:
        """The first part of `find`, for a reduced photo. `choice` tells which face will be used."""

    def find_in_crop(self, pixels: Pixels) -> list[DetectedFace]:
        """The faces in a picture that is known to be a tight, upright crop of a face."""

    def find_near(self, pixels: Pixels, landmarks: Floats) -> DetectedFace | None:
        """The face that had these landmarks a frame ago, if it can be found without a scan."""


class FinderModels(Hashable, Protocol):
    """A detector and a landmark model that are not loaded yet. They can be hashed and pickled."""

    @property
    def files(self) -> dict[str, bytes]:
        """The contents of their files by the names that a bundle gives them, landmarks first."""

    def load(self) -> FaceFinder: ...

    def measure_quality(self, face: DetectedFace, crop: Pixels, photo: Photo) -> Quality:
        """The quality of a face that these models found. `crop` is the face in `PAPER_FRAME`."""
