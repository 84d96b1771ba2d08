import io
import zipfile

import numpy as np
import pytest

from gaussianface.arrays import unit_length
from gaussianface.methods.cohort import Cohort
from gaussianface.models.packing import Packer, round_to_8_bits, round_to_16_bits

EMBEDDINGS = unit_length(np.random.default_rng(0).standard_normal((200, 384), np.float32))


@pytest.mark.parametrize(
    ("rounding", "size"), [(np.asarray, 4), (round_to_16_bits, 2), (round_to_8_bits, 1)]
)
def test_an_array_comes_back_exactly_from_the_fewest_bytes_that_hold_it(rounding, size):
    Packer({}, files := {}).pack("cohort.npz", Cohort(rounded := rounding(EMBEDDINGS)))
    restored = Packer({}, files).unpack("cohort.npz", Cohort).embeddings
    assert restored.dtype == np.float32
    assert np.array_equal(restored, rounded)
    (stored,) = zipfile.ZipFile(io.BytesIO(files["cohort.npz"])).infolist()
    assert (
        stored.compress_size < stored.file_size == pytest.approx(size * EMBEDDINGS.size, rel=0.01)
    )


def test_one_byte_keeps_the_direction_of_any_unit_embedding():
    embeddings = np.vstack([EMBEDDINGS, np.eye(384)[:1], -np.eye(384)[:1]])
    assert np.vecdot(unit_length(round_to_8_bits(embeddings)), embeddings).min() > 0.998
