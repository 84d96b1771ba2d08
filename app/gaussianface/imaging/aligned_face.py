"""The standard crops of one face, and its quality. Descriptors read nothing else of a photo."""

from dataclasses import replace
from typing import NamedTuple

from gaussianface.arrays import Pixels
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.face_finder import FinderModels
from gaussianface.imaging.geometry import to_grey
from gaussianface.results import Quality


class AlignedFace(NamedTuple):
    grey: Pixels
    """Shape (150, 120), for LBP."""
    colour: Pixels
    """Shape (112, 112, 3), for networks."""
    quality: Quality
    """Without `information`, which the network adds when it describes the face."""


def align(photo: Photo, face: DetectedFace, found_by: FinderModels, pitch: float) -> AlignedFace:
    """Cut both crops out of the photo by the face's landmarks, and measure its quality."""
    crop = PAPER_FRAME.cut(photo.pixels, face.landmarks)
    colour = NETWORK_FRAME.cut(photo.pixels, face.landmarks)
    quality = replace(found_by.measure_quality(face, crop, photo), pitch=pitch)
    return AlignedFace(to_grey(crop), colour, quality)
