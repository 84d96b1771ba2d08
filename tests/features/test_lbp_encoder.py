import numpy as np
import pytest

from gaussianface.imaging.geometry import to_grey
from photos import ONE, STRANGER, TWO


@pytest.fixture(scope="module")
def encoder(verifier):
    return verifier.bundle.pipeline.encoder


@pytest.fixture(scope="module")
def crops(verifier):
    return [to_grey(verifier.align(each)) for each in (ONE, TWO, STRANGER)]


def test_the_patches_add_up_to_an_embedding_that_tells_people_apart(encoder, crops):
    one, two, stranger = (encoder.patches(each).sum(0) for each in crops)
    assert one @ one == pytest.approx(1)
    assert one @ two > one @ stranger + 0.3


def test_it_reads_lbp_alone_so_a_lighter_photo_gives_the_same_patches(encoder, crops):
    dark = crops[0] // 2
    assert encoder.patches(dark + 100) == pytest.approx(encoder.patches(dark), abs=1e-6)


def test_a_mirror_image_gives_the_mirrored_patches(encoder, crops):
    plain, mirrored = (
        encoder.patches(x).reshape(6, 5, -1) for x in (crops[0], np.fliplr(crops[0]))
    )
    assert mirrored[:, ::-1] == pytest.approx(plain, abs=1e-4)
