import io
import zipfile
from dataclasses import dataclass

import numpy as np
import pytest

from gaussianface.arrays import unit_length
from gaussianface.models.packing import Packer, Unpacker, round_to_8_bits, round_to_16_bits

EMBEDDINGS = unit_length(np.random.default_rng(0).standard_normal((200, 384), np.float32))


@dataclass(frozen=True)
class Part:
    values: np.ndarray


class Special(Part):
    pass


@dataclass(frozen=True)
class Whole:
    name: str
    part: Part


@pytest.mark.parametrize("shared", [{}, {Part: "part.npz"}])
def test_a_part_keeps_its_class_which_must_be_a_known_one(shared):
    packer, part = Packer(files := {}), Special(np.arange(3))
    for name in "ab":
        packer.pack(name, Whole(name, part), Whole, shared)
    unpacker = Unpacker(files, [Special])
    a, b = (unpacker.unpack(name, Whole) for name in "ab")
    assert (a.name, type(a.part), a.part.values.tolist()) == ("a", Special, [0, 1, 2])
    assert (a.part is b.part) == bool(shared)
    with pytest.raises(KeyError, match="Special"):
        Unpacker(files).unpack("a", Whole)


@pytest.mark.parametrize(
    ("rounding", "size"), [(np.asarray, 4), (round_to_16_bits, 2), (round_to_8_bits, 1)]
)
def test_an_array_comes_back_exactly_from_the_fewest_bytes_that_hold_it(rounding, size):
    Packer(files := {}).pack("part.npz", Part(rounded := rounding(EMBEDDINGS)), Part, {})
    restored = Unpacker(files).unpack("part.npz", Part).values
    assert restored.dtype == np.float32
    assert np.array_equal(restored, rounded)
    (stored,) = zipfile.ZipFile(io.BytesIO(files["part.npz"])).infolist()
    assert (
        stored.compress_size < stored.file_size == pytest.approx(size * EMBEDDINGS.size, rel=0.01)
    )


def test_one_byte_keeps_the_direction_of_any_unit_embedding():
    embeddings = np.vstack([EMBEDDINGS, np.eye(384)[:1], -np.eye(384)[:1]])
    assert np.vecdot(unit_length(round_to_8_bits(embeddings)), embeddings).min() > 0.998
