"""The standard crops of one face, and its quality. Later stages read nothing else of a photo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.geometry import to_grey
from gaussianface.imaging.quality import measure_quality
from gaussianface.results import Quality


@dataclass(frozen=True)
class AlignedFace:
    grey: Pixels
    """Shape (150, 120), for LBP."""
    colour: Pixels
    """Shape (112, 112, 3), for networks."""
    quality: Quality
    described: Mapping[str, Floats] = field(default_factory=dict)
    """What the network gave, if it ran already because the quality needed it."""

    @classmethod
    def cut(cls, photo: Photo, face: DetectedFace, revised_quality: bool) -> Self:
        """Cut both crops out of the photo by the face's landmarks, and measure its quality."""
        crop = PAPER_FRAME.cut(photo.pixels, face.landmarks)
        colour = NETWORK_FRAME.cut(photo.pixels, face.landmarks)
        return cls(to_grey(crop), colour, measure_quality(face, crop, photo, revised_quality))
