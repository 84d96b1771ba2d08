"""CompreFace and Rekognition name a face by a UUID. Each of ours holds a face id's 24 digits."""

import re

from gaussianface.errors import InvalidRequestError

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The fixed groups carry the version and the variant, which strict parsers check.
OURS = re.compile(r"(\w{8})-(\w{4})-4000-8000-(\w{12})")


def uuid_of(face_id: str) -> str:
    return f"{face_id[:8]}-{face_id[8:12]}-4000-8000-{face_id[12:]}"


def face_id_in(uuid: str) -> str:
    """A UUID that we did not make gives an id that no face has."""
    if not UUID.fullmatch(uuid := uuid.lower()):
        raise InvalidRequestError("This is not a UUID.", "face_id")
    return "".join(ours.groups()) if (ours := OURS.fullmatch(uuid)) else uuid
