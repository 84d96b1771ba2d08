"""Where a face is in a frame, and the crop of it that the service judges."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gaussianface.door.camera.frames import Area, Frame, as_jpeg, reduced
from gaussianface.results import Face
from gaussianface.results.faces import SMALL_SIZE

CROP_WIDTHS = 2.0  # A crop's side, in widths of its face.
MOST_SENT_WIDTH = 160  # In pixels. The service's networks see no more of a face.
GREY = 128


@dataclass(frozen=True, eq=False)
class Head:
    """A face that the service found. Lengths are in the frame's pixels."""

    face: Face
    """As the service saw it, in a part of the frame that may have been reduced."""
    landmarks: NDArray[np.float64]
    """Shape (5, 2): the eyes, the nose and the corners of the mouth."""
    centre: tuple[float, float]
    width: float

    @classmethod
    def of(cls, face: Face, corner: tuple[int, int] = (0, 0), scale: float = 1) -> Self:
        """`face` was found in a picture that starts at `corner`, and was resized by `scale`."""
        box, points = face.box, np.array([*face.landmarks.model_dump().values()])
        x, y = np.array([box.x + box.width / 2, box.y + box.height / 2]) / scale + corner
        return cls(face, points / scale + corner, (x, y), face.quality.size / scale)

    @property
    def warnings(self) -> list[str]:
        """The service saw a reduced picture, and does not know the face's true size."""
        others = [str(code) for code in self.face.warnings if code != "small_face"]
        return [*others, "small_face"] if self.width < SMALL_SIZE else others

    @property
    def eyes(self) -> NDArray[np.float64]:
        return np.asarray(self.landmarks[:2].mean(0))

    @property
    def unit(self) -> float:
        """From the eyes to the mouth, which a turn of the head does not change."""
        return max(1.0, math.dist(self.eyes, self.landmarks[3:].mean(0)))

    def square(self, widths: float = 1) -> Area:
        (x, y), half = self.centre, widths * self.width / 2
        return Area(round(x - half), round(y - half), round(x + half), round(y + half))

    def distance_to(self, other: "Head") -> float:
        """In widths of this face. Being twice or half as large counts as 1.4 widths."""
        aside = math.dist(self.centre, other.centre) / self.width
        return aside + 2 * abs(math.log(other.width / self.width))


def crop_of(frame: Frame, head: Head, others: Iterable[Head] = ()) -> bytes:
    """A JPEG of this face alone, so that the service cannot judge a face that was not checked."""
    area = head.square(CROP_WIDTHS)
    left, top, crop = max(area.left, 0), max(area.top, 0), frame.pixels[area.slices].copy()

    def within(each: Area) -> tuple[slice, slice]:
        return Area(each.left - left, each.top - top, each.right - left, each.bottom - top).slices

    for other in others:
        crop[within(other.square())] = GREY
    crop[within(head.square(1.2))] = frame.pixels[head.square(1.2).slices]
    return as_jpeg(reduced(crop, MOST_SENT_WIDTH / head.width))
