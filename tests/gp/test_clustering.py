import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

from gaussianface.gp.anchors import Anchors
from gaussianface.gp.classifier import choose_anchors
from gaussianface.gp.clustering import VarianceFunction, cluster
from gaussianface.gp.kernel import Kernel


def variance_of(points, length, anchors=40):
    kernel = Kernel(1.0, np.full(2, length**-2), 0.5)
    return VarianceFunction.fit(Anchors(kernel, choose_anchors(points, anchors)), points, 0.5)


def test_with_every_point_an_anchor_it_equals_equation_7(rng):
    points, new = rng.normal(size=(2, 20, 2))
    rbf = Kernel(1.0, np.full(2, 0.7**-2), 0.0)
    cross = rbf(new, points)
    explained = cross @ np.linalg.solve(rbf(points, points) + 0.5 * np.eye(20), cross.T)
    assert_allclose(variance_of(points, 0.7)(new)[0], 1 - np.diag(explained), atol=1e-4)


def test_variance_gradient(rng, finite_differences):
    variance, new = variance_of(rng.normal(size=(20, 2)), 0.7), rng.normal(size=(4, 2))
    expected = finite_differences(lambda points: variance(points)[0].sum(), new)
    assert_allclose(variance(new)[1], expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_the_number_of_clusters_comes_from_the_data(count):
    centres = [[0, 0], [6, 0], [0, 6], [6, 6], [12, 3]][:count]
    points, truth = make_blobs(80 * count, centers=centres, cluster_std=0.6, random_state=0)
    variance = variance_of(points, 1.0)
    found = cluster(variance, points)
    assert found.labels.max() + 1 == count
    assert adjusted_rand_score(truth, found.labels) == 1
    assert np.abs(variance(found.equilibria)[1]).max() < 1e-3


def test_equilibria_along_a_ring_are_joined():
    points, truth = make_circles(400, noise=0.03, factor=0.35, random_state=0)
    found = cluster(variance_of(points, 0.15, anchors=100), points, support=1.0)
    assert len(found.equilibria) > 2
    assert adjusted_rand_score(truth, found.labels) == 1
