"""A photo and its faces, decoded and searched no more finely than they need."""

from typing import NamedTuple

from gaussianface.imaging.decode import ImageSource, Photo, decode_photo
from gaussianface.imaging.detected_face import CONVINCING, DetectedFace
from gaussianface.imaging.face_finder import SMALLEST_SEEN, FaceFinder, Scan, first_scale
from gaussianface.results import FaceChoice
from gaussianface.timing import timed

DRAFT_LONG_SIDE, COARSE_LONG_SIDE = 960, 480
AMPLE_FACE = 150  # Pixels of width, beyond which the aligned crops gain no detail.
BYSTANDER_SHARE = 0.55


class DetectedPhoto(NamedTuple):
    photo: Photo
    faces: list[DetectedFace]
    """Largest first, in the coordinates of `photo.pixels`."""


def decode_and_detect(
    source: ImageSource, finder: FaceFinder, choice: FaceChoice | None = None
) -> DetectedPhoto:
    """`choice` tells which face will be used; without one, all of them are."""
    with timed("decode"):
        photo = decode_photo(source, DRAFT_LONG_SIDE)
    if photo.reduction > 1:
        with timed("detect"):
            faces = _upright_faces(photo, finder, choice)
        used = faces[:1] if choice == "largest" else faces
        if _convincing(faces) and used[-1].side >= AMPLE_FACE:
            return DetectedPhoto(photo, faces)
        with timed("decode"):
            photo = decode_photo(source)
    with timed("detect"):
        return DetectedPhoto(photo, finder.find(photo.pixels))


def _upright_faces(
    photo: Photo, finder: FaceFinder, choice: FaceChoice | None
) -> list[DetectedFace]:
    """Beside a large face that is sure to be chosen, much smaller ones are not searched for."""
    long_side = max(photo.pixels.shape)
    scale = first_scale(long_side)
    if choice == "largest":
        faces = finder.find(photo.pixels, [Scan(coarse := COARSE_LONG_SIDE / long_side)])
        if _convincing(faces):
            scale = min(scale, SMALLEST_SEEN / (BYSTANDER_SHARE * faces[0].side))
            if scale <= coarse:
                return faces
    return finder.find(photo.pixels, [Scan(scale)])


def _convincing(faces: list[DetectedFace]) -> bool:
    return any(face.score >= CONVINCING for face in faces)
