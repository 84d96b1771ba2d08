"""Read a JPEG that lacks its end marker, as some cameras send, but not one that is cut short.

Adding the marker is not enough: libjpeg would then paint any missing part grey, with no error.
"""

import hashlib
import io
import re

from PIL import Image, ImageFile

START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
ONE_BITS = b"\xff\x00" * 8  # As far as libjpeg reads ahead. They form no valid code.
# This filler holds all eight restart markers, in case the file was cut where one was due.
ARBITRARY_BITS = b"".join(bytes([*range(100, 200), 0xFF, 0xD0 + n]) for n in range(8))


def restore(image: ImageFile.ImageFile) -> None:
    """If a JPEG lacks nothing but its end marker, let it decode. Otherwise leave it as it is.

    `image` was opened from memory, and Pillow has read no more than its header.
    """
    assert isinstance(image.fp, io.BytesIO)
    content = image.fp.getvalue()
    first_scan = content.rfind(START_OF_SCAN, 0, image.fp.tell())  # Past EXIF's thumbnail.
    if content.rfind(END_OF_IMAGE) > first_scan:
        return
    data = content.removesuffix(END_OF_IMAGE[:1])
    if "progressive" not in image.info:
        ending = ONE_BITS  # Unlike the marker, these leave libjpeg to fail if rows are missing.
    elif _finished_coefficients(data[first_scan:]) == 64 * len(image.getbands()):
        ending = END_OF_IMAGE  # Every scan was begun. Without the marker, there are no pixels.
    else:
        return
    # Whole data decodes to the same pixels whatever follows it, and cut data does not.
    if _pixel_digest(data + ending) == _pixel_digest(data + ARBITRARY_BITS + END_OF_IMAGE):
        image.fp = io.BytesIO(data + ending)


def _finished_coefficients(scans: bytes) -> int:
    """How many of a block's 64 coefficients, over all channels, get their last bit in `scans`."""
    count = 0
    for marker in re.finditer(START_OF_SCAN, scans):
        channels = scans[marker.end() + 2]
        at = marker.end() + 3 + 2 * channels
        first, last, bit_positions = scans[at : at + 3]
        if bit_positions & 0x0F == 0:
            count += channels * (last - first + 1)
    return count


def _pixel_digest(content: bytes) -> bytes:
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        return hashlib.sha256(image.tobytes()).digest()
