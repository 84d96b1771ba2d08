"""A photo past a limit is refused from its header, and a large one decodes as a small one does."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from gaussianface.errors import TooLargeError, UnreadableImageError
from gaussianface.imaging import bit_depth
from gaussianface.imaging import decode as decoding
from gaussianface.imaging.decode import decode, decode_photo
from gaussianface.imaging.size_limits import MAX_SIDE, check_size
from photos import STRANGER, encoded, packed_tiff

SMALL = Image.open(STRANGER).convert("RGB").resize((70, 75))
GREY = np.asarray(SMALL.convert("L"))


def claiming(kind, mode, width, height):
    """A file of 64 x 64 pixels whose header gives another size, so that it cannot be decoded."""
    picture = Image.new(mode, (64, 64), 7)
    content = bytearray(encoded(picture, kind, lossless=True, no_jp2=True))
    if kind == "PNG":
        struct.pack_into(">II", content, 16, width, height)
        struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    elif kind == "JPEG":
        struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, height, width)
    elif kind == "WEBP":
        struct.pack_into("<I", content, 21, width - 1 | height - 1 << 14)
    elif kind in ("AVIF", "HEIF"):
        struct.pack_into(">II", content, content.index(b"ispe") + 8, width, height)
    elif kind == "TIFF":
        return packed_tiff(GREY, 8, "<", {256: width, 257: height})
    else:
        layout, at = {"JPEG2000": (">II", 8), "GIF": ("<HH", 6), "BMP": ("<II", 18)}[kind]
        struct.pack_into(layout, content, at, width, height)
    return bytes(content)


@pytest.mark.parametrize(
    ("kind", "mode", "side", "message"),
    [
        *((kind, "L", 10_001, "100 megapixels") for kind in ("PNG", "GIF", "BMP")),
        ("JPEG", "RGB", 14_492, "over .* megapixels"),
        *((kind, "RGB", 8063, "65 megapixels") for kind in ("WEBP", "TIFF", "AVIF", "HEIF")),
        *((kind, "RGBA", 5001, "25 megapixels.*with alpha") for kind in ("AVIF", "JPEG2000")),
        ("JPEG", "CMYK", 8063, "65 megapixels, the limit for JPEG in CMYK"),
        ("JPEG2000", "RGB", 6325, "40 megapixels, the limit for JPEG 2000"),
    ],
)
def test_too_many_pixels_are_refused_from_the_header(kind, mode, side, message):
    with pytest.raises(TooLargeError, match=message):
        decode(claiming(kind, mode, side, side))


@pytest.mark.parametrize("size", [(MAX_SIDE + 1, 1), (1, MAX_SIDE + 1)])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "TIFF", "JPEG2000", "AVIF", "HEIF"])
def test_too_long_a_side_is_refused_from_the_header(kind, size):
    with pytest.raises(TooLargeError, match="32,000 pixels"):
        decode(claiming(kind, "RGB", *size))


def test_a_caller_can_lower_the_limit():
    with pytest.raises(TooLargeError, match="over 9 megapixels"):
        decode_photo(claiming("JPEG", "RGB", 3001, 3000), 100, most_pixels=9_000_000)


def test_an_array_has_the_same_limit():
    assert decode(np.zeros((1, MAX_SIDE), np.uint8)).shape == (1, MAX_SIDE, 3)
    with pytest.raises(TooLargeError):
        decode(np.zeros((1, 10_000_000), np.uint8))


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "AVIF", "WEBP", "PNG"])
@pytest.mark.parametrize(
    "size", [(8160, 6144), (9248, 6936), (16_382, 3628)], ids=["50 MP", "64 MP", "panorama"]
)
def test_what_phones_make_is_within_the_limits(kind, size):
    assert check_size(*size, kind) is None


@pytest.mark.parametrize("size", [(12_000, 9000), (16_320, 12_240)], ids=["108 MP", "200 MP"])
def test_a_phones_largest_jpeg_is_read_at_half_its_width(size, client):
    photo = Image.new("L", size, 128)
    photo.paste(Image.open(STRANGER).convert("L").resize((1400, 1500)), (8000, 5000))
    reply = client.post("/v1/detect", files={"image": encoded(photo, "JPEG")}).json()
    (face,) = reply["faces"]
    assert face["image_size"] == [*size]
    assert 8000 < face["landmarks"]["nose"][0] < 9400


def test_a_file_within_the_limits_reaches_its_decoder():
    with pytest.raises(UnreadableImageError):
        decode(claiming("WEBP", "RGB", 8062, 8062))


@pytest.mark.parametrize(
    "content",
    [
        encoded(SMALL, "JPEG"),
        encoded(SMALL.convert("CMYK"), "JPEG"),
        encoded(SMALL.convert("1")),
        encoded(SMALL.convert("P"), transparency=3),
        encoded(SMALL, transparency=SMALL.getpixel((30, 60))),
        encoded(Image.fromarray(np.dstack([SMALL, GREY]))),
        encoded(Image.fromarray(GREY * np.uint16(16))),
        # Only the last rows show that these samples use the whole range.
        encoded(Image.fromarray(np.sort(GREY, axis=None).reshape(75, 70) * np.uint16(257))),
        encoded(Image.fromarray(np.sort(GREY, axis=None).reshape(75, 70) / np.float32(99)), "TIFF"),
    ],
    ids=range(9),
)
def test_converting_in_bands_changes_no_pixel(content, monkeypatch):
    whole = decode(content)
    monkeypatch.setattr(decoding, "BAND_PIXELS", 500)
    monkeypatch.setattr(bit_depth, "BAND_SAMPLES", 50)
    assert np.array_equal(decode(content), whole)
