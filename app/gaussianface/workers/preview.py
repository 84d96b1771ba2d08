"""The job that turns a photo into a picture that any browser shows alike."""

import io

from PIL import Image

from gaussianface.errors import blaming
from gaussianface.imaging.decode import decode_photo
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.verifier import Verifier

LONG_SIDE, QUALITY = 800, 88


def preview_jpeg(_: Verifier, image: bytes) -> bytes:
    """The decoded, upright photo as a JPEG of at most `LONG_SIDE` pixels, with no metadata."""
    with blaming("image"), timed("decode"):
        picture = Image.fromarray(decode_photo(image, LONG_SIDE).pixels)
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return jpeg.getvalue()
