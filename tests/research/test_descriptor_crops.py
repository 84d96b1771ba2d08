"""The crops and backgrounds that the descriptor learns from."""

import cv2
import numpy as np
import pytest
from PIL import Image

from gaussianface.errors import DatasetError
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from research.networks.descriptor.crops import aligned_crops, faceless_pictures

LANDMARKS = 1.4 * NETWORK_FRAME.landmarks + 30


def dotted(path, landmarks):
    """A black picture with a white dot on each landmark."""
    pixels = np.zeros((224, 224, 3), np.uint8)
    for point in landmarks:
        cv2.circle(pixels, point.astype(int).tolist(), 4, (255, 255, 255), -1)
    Image.fromarray(pixels).save(path)
    return path


def is_aligned(crop):
    columns, rows = NETWORK_FRAME.landmarks.astype(int).T
    return bool(crop[rows, columns].min() > 200)


@pytest.fixture
def labels(tmp_path):
    """Their median is `LANDMARKS`, and their mean is not."""
    shifted = (LANDMARKS + shift for shift in (-10, 0, 40))
    return {dotted(tmp_path.resolve() / f"{n}.png", x): x for n, x in enumerate(shifted)}


@pytest.fixture
def broken(tmp_path):
    (path := tmp_path / "broken.png").write_bytes(b"no picture")
    return path


def test_each_photo_is_cut_at_its_label_or_else_at_the_median(labels, tmp_path, broken):
    usual, unusual = (dotted(tmp_path / f"at {x}.png", LANDMARKS + x) for x in (0, 10))
    crops = aligned_crops([*labels, broken, usual, unusual], labels)
    assert (crops.shape, crops.dtype) == ((5, 112, 112, 3), np.uint8)
    assert [*map(is_aligned, crops)] == [True] * 4 + [False]


def test_a_label_is_found_by_a_relative_path(labels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [each.relative_to(tmp_path.resolve()) for each in labels]
    assert all(map(is_aligned, aligned_crops(paths, labels)))


def test_backgrounds_are_the_readable_pictures_without_a_label(labels, tmp_path, broken):
    Image.new("RGB", (500, 90), (10, 200, 30)).save(wall := tmp_path / "wall.png")
    (picture,) = faceless_pictures([*labels, broken, wall], labels)
    assert np.array_equal(picture, np.full((224, 224, 3), (10, 200, 30)))


def test_nothing_to_learn_from_is_refused(labels, tmp_path, broken):
    with pytest.raises(DatasetError, match="name none of the photos"):
        aligned_crops([dotted(tmp_path / "other.png", LANDMARKS)], labels)
    with pytest.raises(DatasetError, match="no readable picture without a face"):
        faceless_pictures([*labels, broken], labels)
