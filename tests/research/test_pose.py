import numpy as np
import pytest

from heads import UPRIGHT
from research.networks.pose import examples
from research.networks.pose.paper import Paper


def test_no_affine_map_changes_the_turn():
    landmarks = UPRIGHT + np.outer([0, 0, 1, 0, 0], [0.3, 0])
    assert examples.turn_of(landmarks) == pytest.approx(0.3)
    assert examples.turn_of(landmarks @ [[2, 0.4], [-0.7, 1.1]] + 5) == pytest.approx(0.3)


def test_the_camera_shows_each_point_of_bent_paper_where_it_sees_it():
    rng = np.random.default_rng(0)
    papers = [Paper.draw(UPRIGHT[2], rng) for _ in range(100)]
    misses = [np.abs(each.shown(each.seen(UPRIGHT)) - UPRIGHT).max() for each in papers]
    assert np.quantile(misses, 0.95) < 0.01
