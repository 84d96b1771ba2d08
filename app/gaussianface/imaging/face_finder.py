"""What finds the faces in a photo. A bundle's files decide which kind it uses."""

from typing import Protocol

from gaussianface.arrays import Pixels
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.results import FaceChoice


class FaceFinder(Protocol):
    """Each search takes RGB pixels, and lists faces largest first. Threads may share a finder."""

    def find(self, pixels: Pixels) -> list[DetectedFace]:
        """Every face, at any turn. Small faces are looked for only if there is no larger one."""

    def find_quickly(self, pixels: Pixels, choice: FaceChoice | None) -> list[DetectedFace]:
        """The first part of `find`, for a reduced photo. `choice` tells which face will be used."""

    def find_in_crop(self, pixels: Pixels) -> list[DetectedFace]:
        """For a picture that is known to be a tight, upright crop of a face."""
