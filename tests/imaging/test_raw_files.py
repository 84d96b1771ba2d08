"""A thumbnail is never taken for the photo."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, TiffImagePlugin

from gaussianface.errors import UnreadableImageError
from gaussianface.imaging.decode import decode
from photos import STRANGER, encoded

Tag = ExifTags.Base
FULL = np.asarray(Image.open(STRANGER).convert("L").resize((70, 76)))
THUMBNAIL = FULL[::4, ::4]


def tiff(first, second, nested=False, order="<"):
    """A TIFF of two grey pictures, each given as (samples, tags)."""
    prefix, body, offset = b"II" if order == "<" else b"MM", b"", 0
    for samples, extra in (second, first):
        data = samples.astype(order + samples.dtype.char).tobytes()
        tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=prefix)
        height, width = samples.shape
        tags.update({256: width, 257: height, 258: 8 * samples.itemsize, 259: 1, 262: 1})
        tags.update({273: 0, 278: height, 279: len(data), **extra})
        if nested and offset:
            tags[Tag.SubIFDs] = offset
        directory = bytearray(tags.tobytes(8 + len(body)))
        if not nested:
            struct.pack_into(order + "I", directory, 2 + 12 * len(tags), offset)
        offset, body = 8 + len(body), body + directory + data
    return prefix + struct.pack(order + "HI", 42, offset) + body


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("mark", [{Tag.NewSubfileType: 1}, {Tag.SubfileType: 2}])
def test_the_picture_behind_a_thumbnail_is_read(mark, nested, order):
    content = tiff((THUMBNAIL, mark), (FULL * np.uint16(257), {}), nested, order)
    assert np.array_equal(decode(content)[..., 0], FULL)


@pytest.mark.parametrize("big", [False, True])
def test_so_it_is_if_every_page_is_marked_as_reduced(big):
    full = Image.fromarray(FULL)
    options = {"tiffinfo": {254: 1}, "big_tiff": big, "save_all": True, "append_images": [full]}
    content = encoded(Image.fromarray(THUMBNAIL), "TIFF", **options)
    assert np.array_equal(decode(content)[..., 0], FULL)


def test_of_ordinary_pages_the_first_is_read():
    assert np.array_equal(decode(tiff((THUMBNAIL, {}), (FULL, {})))[..., 0], THUMBNAIL)


@given(st.integers(8, 130), st.binary(min_size=1, max_size=4))
def test_damage_to_a_later_page_does_not_lose_the_first(at, damage):
    sound = tiff((FULL, {}), (THUMBNAIL, {Tag.NewSubfileType: 1}))
    assert np.array_equal(decode(sound[:at] + damage + sound[at + len(damage) :])[..., 0], FULL)


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("DNG", {Tag.DNGVersion: b"\1\4\0\0", Tag.Make: "NIKON"}),
        ("NEF", {Tag.Make: "NIKON CORPORATION"}),
        ("ARW", {Tag.Make: "SONY"}),
        ("TIFF/EP", {}),
    ],
)
def test_a_raw_tiff_is_refused_by_its_name(name, tags):
    sensor = (FULL, {Tag.PhotometricInterpretation: 32803})
    with pytest.raises(UnreadableImageError, match=f"raw photo .{name}"):
        decode(tiff((THUMBNAIL, {Tag.NewSubfileType: 1, **tags}), sensor, nested=True))


@pytest.mark.parametrize(
    ("name", "start"),
    [("CR2", b"II*\0\x10\0\0\0CR\2\0"), ("CR3", b"\0\0\0\x18ftypcrx "), ("RW2", b"IIU\0")],
)
def test_so_is_a_raw_file_with_a_signature(name, start):
    with pytest.raises(UnreadableImageError, match=name):
        decode(start + bytes(100))
