"""CompreFace's image ids are UUIDs. Each of ours holds a face id's 24 hexadecimal digits."""

import re

from gaussianface.errors import InvalidRequestError

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The fixed groups carry the version and the variant, which strict parsers check.
OURS = re.compile(r"(\w{8})-(\w{4})-4000-8000-(\w{12})")


def image_id_of(face_id: str) -> str:
    return f"{face_id[:8]}-{face_id[8:12]}-4000-8000-{face_id[12:]}"


def face_id_in(image_id: str) -> str:
    """A UUID that we did not make gives an id that no face has."""
    if not UUID.fullmatch(image_id := image_id.lower()):
        raise InvalidRequestError("This is not a UUID.", "face_id")
    return "".join(ours.groups()) if (ours := OURS.fullmatch(image_id)) else image_id
