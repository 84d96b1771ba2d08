"""Files that are odd but show a whole picture are read. Those that lack part of it are not."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from gaussianface.errors import TooLargeError, UnreadableImageError
from gaussianface.imaging.decode import decode, decode_photo
from photos import STRANGER, encoded, packed_tiff

PORTRAIT = Image.open(STRANGER).convert("RGB")
SMALL = PORTRAIT.resize((70, 75))
SIDEWAYS = SMALL.transpose(Image.Transpose.ROTATE_90)  # Orientation 6 turns it back.
GREY = np.asarray(SMALL.convert("L"))
Tag = ExifTags.Base
BYTE, TEXT, SHORT, LONG, RATIONAL, UNDEFINED = 1, 2, 3, 4, 5, 7
JPEGS = {
    "baseline": {},
    "optimised": {"optimize": True, "subsampling": 0},
    "restarts": {"restart_marker_rows": 1},
    "progressive": {"progressive": True},
    "progressive with restarts": {"progressive": True, "restart_marker_rows": 1},
}


def shows(pixels, picture):
    expected = np.asarray(picture.convert("RGB"), int)
    return pixels.shape == expected.shape and np.abs(pixels - expected).mean() < 8


def exif(*entries):
    """Orientation 6, and entries of (tag, type, count, four bytes of value or offset)."""
    entries = [(Tag.Orientation, SHORT, 1, b"\6"), (Tag.ResolutionUnit, SHORT, 1, b"\2"), *entries]
    table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + table + bytes(4)


def with_exif(picture, kind, content):
    """Writers tidy or refuse odd EXIF, so it goes into the saved file in place of a sound one."""
    sound = exif(*[(Tag.Software, TEXT, 2, b"a")] * 2)
    assert len(content) <= len(sound)
    if kind == "PNG":  # It has a checksum, and its writer does not look inside.
        return encoded(picture, kind, exif=content)
    saved = encoded(picture, kind, exif=sound, quality=95)
    start = saved.index(b"II*\0")
    content = content.ljust(len(sound), b"\0")[6:]
    return saved[:start] + content + saved[start + len(content) :]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "entry",
    [
        (Tag.XResolution, TEXT, 3, b"72"),
        (Tag.XResolution, TEXT, 2, b"7"),
        (Tag.XResolution, UNDEFINED, 1, b"H"),
        (Tag.XResolution, RATIONAL, 1, b"\xff\xff\xff\x7f"),
        (Tag.GPSInfo, LONG, 1, b"\xff\xff\xff\x7f"),
        (Tag.ExifOffset, TEXT, 2, b"x"),
        (Tag.Make, SHORT, 1, b"\1"),
        (Tag.Make, 99, 1, b""),
    ],
    ids=str,
)
def test_an_odd_exif_tag_does_not_hide_the_orientation(kind, entry):
    assert shows(decode(with_exif(SIDEWAYS, kind, exif(entry))), SMALL)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("damaged", [b"XX*\0\x08\0\0\0", b"II*\0\xff\xff\xff\x7f", b"II+\0"])
def test_unreadable_exif_is_ignored(kind, damaged):
    tags = Image.Exif()
    tags.endian, tags[Tag.Software] = "<", "A camera"
    if kind == "PNG":
        content = encoded(SMALL, kind, exif=damaged)
    else:
        saved = encoded(SMALL, kind, exif=tags.tobytes(), quality=95)
        start = saved.index(b"II*\0")
        content = saved[:start] + damaged + saved[start + len(damaged) :]
    assert shows(decode(content), SMALL)


@given(st.sampled_from(["JPEG", "PNG", "WEBP"]), st.integers(6, 50), st.binary(max_size=4))
def test_no_damage_to_exif_loses_the_picture(kind, at, damage):
    sound = exif((Tag.XResolution, TEXT, 2, b"7"))
    pixels = decode(with_exif(SMALL, kind, sound[:at] + damage + sound[at + len(damage) :]))
    assert any(shows(pixels, each) for each in [SMALL, *map(SMALL.transpose, Image.Transpose)])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_packed_tiff_samples_are_scaled(mode, bits, order):
    samples = np.asarray(SMALL.convert(mode), np.uint16) << (bits - 8)
    assert np.array_equal(
        decode(packed_tiff(samples, bits, order)), SMALL.convert(mode).convert("RGB")
    )


@pytest.mark.parametrize("bits", [12, 16])
def test_a_deep_tiff_is_turned_upright(bits):
    samples = np.asarray(SIDEWAYS, np.uint16) << (bits - 8)
    content = packed_tiff(samples, bits, ">", {Tag.Orientation: 6})
    assert np.array_equal(decode(content), SMALL)


def test_a_deep_tiff_has_the_usual_limits():
    samples = np.asarray(SMALL, np.uint16) << 4
    with pytest.raises(UnreadableImageError):
        decode(packed_tiff(samples, 12)[:-2000])
    with pytest.raises(TooLargeError):
        decode(packed_tiff(samples, 12, "<", {Tag.ImageWidth: 20_000, Tag.ImageLength: 20_000}))


@pytest.mark.parametrize(
    "content",
    [
        encoded(Image.fromarray(GREY * np.uint16(16)), "TIFF"),
        encoded(Image.fromarray(GREY * np.uint16(4)), "PNG"),
        packed_tiff(np.dstack([GREY * np.uint16(16)] * 3), 16, ">"),
        encoded(Image.fromarray(GREY.astype(np.int32)), "TIFF"),
        encoded(Image.fromarray(GREY / np.float32(255)), "TIFF"),
        encoded(Image.fromarray(GREY * np.uint16(257)), "JPEG2000"),
        b"P5 70 75 4095 " + (GREY * np.uint16(16)).astype(">u2").tobytes(),
    ],
    ids=["12 in 16", "10 in 16", "colour 12 in 16", "8 in 32", "float", "JPEG 2000", "PGM"],
)
def test_samples_that_do_not_fill_their_type_are_not_black(content):
    assert np.abs(decode(content)[..., 0].astype(int) - GREY).max() <= 1


def test_a_dim_sixteen_bit_photo_stays_dim():
    dim = GREY // 6
    assert np.array_equal(decode(encoded(Image.fromarray(dim * np.uint16(257))))[..., 0], dim)


@pytest.mark.parametrize("kind", ["AVIF", "HEIF"])
def test_the_general_brand_is_read_whatever_the_codec(kind):
    content = encoded(SMALL, kind, quality=90)
    assert shows(decode(content[:8] + b"mif1" + content[12:]), SMALL)


@pytest.mark.parametrize("kind", ["AVIF", "HEIF", "TIFF", "JPEG"])
def test_orientation_is_applied_once(kind):
    photo = decode_photo(encoded(SIDEWAYS, kind, exif=exif()))
    assert shows(photo.pixels, SMALL)
    assert photo.full_size == SMALL.size


@pytest.mark.parametrize("bare_codestream", [False, True])
def test_jpeg_2000_is_read_if_it_is_whole(bare_codestream):
    content = encoded(SMALL, "JPEG2000", no_jp2=bare_codestream, irreversible=True)
    assert shows(decode(content), SMALL)
    with pytest.raises(UnreadableImageError):
        decode(content[: len(content) // 2])


@pytest.mark.parametrize("missing", [1, 2])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_needs_no_end_marker(kind, mode, missing):
    # A thumbnail in a header has markers of its own.
    thumbnail = encoded(SMALL.resize((8, 8)), "JPEG")
    content = encoded(PORTRAIT.convert(mode), "JPEG", comment=thumbnail, **JPEGS[kind])
    assert np.array_equal(decode(content[:-missing]), decode(content))
    assert np.array_equal(decode(content + b"a maker's trailer"), decode(content))
    assert np.array_equal(*(decode_photo(c, 70).pixels for c in (content, content[:-missing])))


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_cut_anywhere_in_its_picture_is_refused(kind):
    content = encoded(SMALL.resize((40, 40)), "JPEG", quality=90, **JPEGS[kind])
    # The byte before the marker may hold nothing but padding and an end of block.
    for length in range(content.index(b"\xff\xda"), len(content) - 3):
        with pytest.raises(UnreadableImageError):
            decode(content[:length])
