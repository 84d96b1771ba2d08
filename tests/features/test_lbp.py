import numpy as np
from numpy.testing import assert_allclose

from gaussianface.features.descriptors import GRIDS
from gaussianface.features.lbp import BINS, CODES, join_quadrants, lbp_bins
from gaussianface.imaging.geometry import to_grey
from photos import STRANGER


def test_each_radius_uses_its_own_59_codes():
    bins = lbp_bins(np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8))
    for radius, plane in enumerate(bins):
        assert set(plane.ravel()) == set(range(CODES * radius, CODES * (radius + 1)))


def test_codes_ignore_added_brightness(verifier):
    grey = to_grey(verifier.align(STRANGER)) // 2
    assert np.mean(lbp_bins(grey) == lbp_bins(grey + 60)) > 0.999


def test_a_patch_holds_the_histograms_of_its_four_quadrants(verifier):
    patches, bins = verifier.features(STRANGER), lbp_bins(to_grey(verifier.align(STRANGER)))
    assert patches.shape == (63, 48, 4 * BINS)
    for row, column in [(0, 0), (30, 17), (62, 47)]:
        patch = bins[:, 2 * row : 2 * row + 25, 2 * column : 2 * column + 25]
        quadrants = [patch[:, y : y + 13, x : x + 13] for y in (0, 12) for x in (0, 12)]
        counts = np.concatenate([np.bincount(each.ravel(), minlength=BINS) for each in quadrants])
        assert_allclose(patches[row, column], np.sqrt(counts / 13**2), atol=1e-6)


def test_the_methods_read_every_sixth_patch(verifier):
    grid, bins = GRIDS["quadrants"], lbp_bins(to_grey(verifier.align(STRANGER)))
    expected = verifier.features(STRANGER)[::6, :30:6]
    assert_allclose(join_quadrants(grid.histograms(bins), grid), expected)
