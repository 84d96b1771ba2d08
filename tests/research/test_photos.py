"""Among many thousands of training photos some are unreadable. They must not end a run."""

import numpy as np
import pytest

from gaussianface.training.data.datasets import Dataset
from photos import ONE, TWO
from research.networks.detector.labels import PhotoSet
from research.networks.photos import readable

LANDMARKS = np.array([[24.0, 50], [64, 48], [45, 64], [27, 86], [67, 83]])


@pytest.fixture
def broken(tmp_path):
    (path := tmp_path / "broken.jpg").write_bytes(ONE.read_bytes()[:900])
    return path


def test_an_unreadable_photo_is_named_and_skipped(broken, capsys):
    assert len([*readable([ONE, broken, TWO])]) == 2
    assert capsys.readouterr().err.startswith(f"Skipped {broken}: ")


def test_the_detector_never_draws_an_unreadable_photo(broken, capsys):
    def teacher(pixels):
        return LANDMARKS[None], np.array([float(pixels.std() > 0)])

    photos, rng = PhotoSet([ONE, broken], teacher, of_people=True), np.random.default_rng(0)
    assert {photos.draw_path(rng) for _ in range(20)} == {ONE}
    assert capsys.readouterr().err.count("Skipped") == 1


def test_the_liveness_network_draws_around_an_unreadable_photo(broken, capsys):
    pytest.importorskip("torch")
    from research.networks.liveness.views import ViewSource

    live = Dataset(broken.parent, "live", [ONE, broken], ["a", "b"])
    source = ViewSource([live], [], np.zeros((1, 224, 224, 3), np.uint8), lambda _: LANDMARKS)
    rng = np.random.default_rng(0)
    assert {source.draw(rng).pixels.shape for _ in range(20)} == {(128, 128, 3)}
    assert capsys.readouterr().err.count("Skipped") == 1
