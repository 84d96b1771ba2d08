import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def finite_differences():
    def gradient(function, point, step=1e-5):
        moves = np.eye(point.size).reshape(-1, *point.shape) * step
        changes = [function(point + move) - function(point - move) for move in moves]
        return np.reshape(changes, point.shape) / (2 * step)

    return gradient
