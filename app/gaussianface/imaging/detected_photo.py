"""Decode a photo and find its faces, at no higher resolution than those faces need."""

from typing import NamedTuple

from gaussianface.imaging.decode import ImageSource, Photo, decode_photo
from gaussianface.imaging.detected_face import DetectedFace, any_convincing, choose
from gaussianface.imaging.face_finder import MIN_FACE_SIDE, FaceFinder, Scan, first_scale
from gaussianface.results import FaceChoice
from gaussianface.timing import timed

REDUCED_LONG_SIDE, COARSE_LONG_SIDE = 960, 480
FULL_DETAIL_SIDE = 150  # A face's width in pixels, beyond which its aligned crops gain no detail.
BYSTANDER_SHARE = 0.55  # Faces down to this share of the largest one's width are still found.


class DetectedPhoto(NamedTuple):
    photo: Photo
    faces: list[DetectedFace]
    """Largest first, in the coordinates of `photo.pixels`."""

    def choose(self, choice: FaceChoice) -> DetectedFace:
        """The one face to compare. Raises if there is none, or `single` meets several."""
        return choose(self.faces, choice, self.photo.pixels)


def decode_and_detect(
    source: ImageSource, finder: FaceFinder, choice: FaceChoice | None = None
) -> DetectedPhoto:
    """The photo and its faces. `choice` tells which face will be used; None means all of them.

    A large JPEG is tried at a reduced size first, which is several times quicker. It is decoded
    again in full only if its faces prove small, turned or doubtful.
    """
    with timed("decode"):
        photo = decode_photo(source, REDUCED_LONG_SIDE)
    if photo.reduction > 1:
        with timed("detect"):
            faces = _find_upright(photo, finder, choice)
        if _need_no_more_detail(faces, choice):
            return DetectedPhoto(photo, faces)
        with timed("decode"):
            photo = decode_photo(source)
    with timed("detect"):
        return DetectedPhoto(photo, finder.find(photo.pixels))


def _find_upright(
    photo: Photo, finder: FaceFinder, choice: FaceChoice | None
) -> list[DetectedFace]:
    """The faces of one upright scan. For `largest`, much smaller faces are not searched for."""
    long_side = max(photo.pixels.shape)
    scale = first_scale(long_side)
    if choice == "largest":
        faces = finder.find(photo.pixels, [Scan(coarse := COARSE_LONG_SIDE / long_side)])
        if any_convincing(faces):
            scale = min(scale, MIN_FACE_SIDE / (BYSTANDER_SHARE * faces[0].side))
            if scale <= coarse:
                return faces
    return finder.find(photo.pixels, [Scan(scale)])


def _need_no_more_detail(faces: list[DetectedFace], choice: FaceChoice | None) -> bool:
    used = faces[:1] if choice == "largest" else faces
    return any_convincing(faces) and used[-1].side >= FULL_DETAIL_SIDE
