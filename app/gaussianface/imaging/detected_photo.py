"""Decode a photo and find its faces, at no higher resolution than those faces need."""

from typing import NamedTuple

from gaussianface.imaging.decode import ImageSource, Photo, decode_photo
from gaussianface.imaging.detected_face import DetectedFace, any_convincing, choose
from gaussianface.imaging.face_finder import FaceFinder
from gaussianface.monitoring.timing import timed
from gaussianface.results import FaceChoice

REDUCED_LONG_SIDE = 960
FULL_DETAIL_SIDE = 150  # A face's width in pixels, beyond which its aligned crops gain no detail.


class DetectedPhoto(NamedTuple):
    photo: Photo
    faces: list[DetectedFace]
    """Largest first, in the coordinates of `photo.pixels`."""

    def choose(self, choice: FaceChoice) -> DetectedFace:
        """The one face to compare. Raises if there is none, or several under `single`."""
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
            faces = finder.find_quickly(photo.pixels, choice)
        if _need_no_more_detail(faces, choice):
            return DetectedPhoto(photo, faces)
        with timed("decode"):
            photo = decode_photo(source)
    with timed("detect"):
        return DetectedPhoto(photo, finder.find(photo.pixels))


def _need_no_more_detail(faces: list[DetectedFace], choice: FaceChoice | None) -> bool:
    used = faces[:1] if choice == "largest" else faces
    return any_convincing(faces) and used[-1].side >= FULL_DETAIL_SIDE
