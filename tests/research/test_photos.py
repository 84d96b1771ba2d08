"""Among many thousands of training photos some are unreadable. They must not end a run."""

import numpy as np
import pytest

from photos import ONE, TWO
from research.networks.labels import Label
from research.networks.photo_sets import PhotoSet
from research.networks.photos import readable

LANDMARKS = np.array([[24.0, 50], [64, 48], [45, 64], [27, 86], [67, 83]])


@pytest.fixture
def broken(tmp_path):
    (path := tmp_path / "broken.jpg").write_bytes(ONE.read_bytes()[:900])
    return path


def test_an_unreadable_photo_is_named_and_skipped(broken, capsys):
    assert len([*readable([ONE, broken, TWO])]) == 2
    assert capsys.readouterr().err.startswith(f"Skipped {broken}: ")


def test_a_set_of_people_leaves_out_photos_without_a_sure_face(broken):
    """The labeller names only photos that it could read."""
    labels = {ONE: [Label(LANDMARKS)], TWO: [Label(LANDMARKS, "doubtful")], broken: []}
    photos, rng = PhotoSet(labels, of_people=True), np.random.default_rng(0)
    assert {photos.draw_path(rng) for _ in range(20)} == {ONE}
