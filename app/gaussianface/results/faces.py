"""A face in a photo: where it is, and how usable."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pydantic import Field

from gaussianface.results.base import Result

FaceChoice: TypeAlias = Literal["largest", "central", "single"]

SMALL_SIZE, BLURRED_SHARPNESS, DARK, BRIGHT = 50, 0.22, 0.16, 0.88
BLURRED_WITHOUT_GRAIN = 0.19  # Taking grain out lowers a clean face's sharpness too.
TURNED_YAW, STEEP_PITCH, ROTATED_ROLL = 35, 35, 45
DIM_LIGHT, DIM_EXPOSURE, OCCLUDED, CUT_OFF, LOW_INFORMATION = 0.35, 0.4, 0.7, 0.12, 0.9


@dataclass(frozen=True)
class Quality:
    """`information` to `outside` are None under a bundle that lacks the networks for them."""

    size: float
    """The face's width in pixels."""
    sharpness: float
    """Fine detail relative to coarse detail; it does not change with exposure."""
    exposure: float
    """Mean grey level, from 0 (black) to 1 (white)."""
    contrast: float
    """Standard deviation of the grey levels, on the same scale."""
    yaw: float
    """Rough turn of the head in degrees, positive towards the viewer's right."""
    roll: float
    """Tilt of the face in the photo in degrees, positive clockwise."""
    information: float | None = None
    """How much of the identity the photo shows, from 0 to 1."""
    light: float | None = None
    """The face's contrast over what such a face has in ordinary light, so about 1 for any skin."""
    occlusion: float | None = None
    """From 0 to 1, higher if a mask, dark glasses or anything else covers the face."""
    outside: float | None = None
    """The share of the face's width or height that lies beyond the photo's nearest edge."""
    pitch: float = 0.0
    """How far the head is raised, in degrees. It is negative if bowed, or seen from above."""

    def warnings(self) -> list[str]:
        """The codes of the measures that are out of bounds."""
        dark, least_sharpness = self.exposure < DARK, BLURRED_SHARPNESS
        if self.light is not None:  # A faded print has little contrast too, but is not dark.
            dark = self.light < DIM_LIGHT and self.exposure < DIM_EXPOSURE
            least_sharpness = BLURRED_WITHOUT_GRAIN
        faults = {
            "small_face": self.size < SMALL_SIZE,
            "blurred": self.sharpness < least_sharpness,
            "dark": dark,
            "overexposed": self.exposure > BRIGHT,
            "turned_away": abs(self.yaw) > TURNED_YAW,
            "steep": abs(self.pitch) > STEEP_PITCH,
            "rotated": abs(self.roll) > ROTATED_ROLL,
            "occluded": (self.occlusion or 0) > OCCLUDED,
            "cut_off": (self.outside or 0) > CUT_OFF,
            "low_information": self.information is not None and self.information < LOW_INFORMATION,
        }
        return [code for code, present in faults.items() if present]


class Box(Result):
    x: int
    y: int
    width: int
    height: int


class Landmarks(Result):
    """Points as [x, y]. Left and right are the viewer's."""

    left_eye: tuple[float, float]
    right_eye: tuple[float, float]
    nose: tuple[float, float]
    mouth_left: tuple[float, float]
    mouth_right: tuple[float, float]


class Face(Result):
    """Coordinates are pixels of the image as a viewer shows it, at its full size."""

    box: Box
    landmarks: Landmarks
    quality: Quality
    warnings: list[str]
    """Codes such as `small_face` and `blurred`, for this face alone."""
    confidence: float = Field(ge=0, le=1)
    """The detector's score, scaled to 0 to 1. It ranks detections, and is not a probability."""
    image_size: tuple[int, int]
    """The whole image's [width, height]."""

    def __hash__(self) -> int:
        """Faces can be kept in sets, though `warnings` is a list."""
        return hash((self.box, self.landmarks, self.quality))


class FacePair(Result):
    a: Face
    b: Face
