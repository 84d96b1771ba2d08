"""Faults that the descriptor overlooks still count as lost information."""

import numpy as np
import pytest
from PIL import Image

from gaussianface.imaging.geometry import to_grey
from gaussianface.imaging.information import most_information
from photos import ONE, STRANGER, TWO, encoded, orl_people

PORTRAIT = np.asarray(Image.open(STRANGER).convert("RGB"))
NOSE_ROW, NOSE_COLUMN = 126, 139


def test_ordinary_faces_lose_nothing(verifier):
    photos = [ONE, TWO, STRANGER, *(paths[0] for paths in orl_people(1).values())]
    assert min(most_information(to_grey(verifier.align(photo)), 0) for photo in photos) > 0.995


@pytest.mark.parametrize("white", [255, 235, 180])
def test_clipping_counts_at_whatever_level_white_is_stored(verifier, white):
    grey = to_grey(verifier.align(STRANGER))
    burnt = np.minimum(grey / np.quantile(grey[40:125, 25:95], 0.3), 1) * white
    assert most_information(burnt.astype(np.uint8), 0) < 0.92


@pytest.mark.parametrize("fill", ["last row", "last column", "grey"])
def test_a_frame_with_a_lost_part_shows_too_little_to_enrol(verifier, fill):
    broken = PORTRAIT.copy()
    if fill == "last column":
        broken[:, NOSE_COLUMN:] = broken[:, NOSE_COLUMN, None]
    else:
        broken[NOSE_ROW - 8 :] = broken[NOSE_ROW - 8] if fill == "last row" else 128
    faces = verifier.detect(encoded(Image.fromarray(broken), "JPEG", quality=80))
    assert faces or fill == "last column"  # With half of it gone, no face may be found at all.
    assert all(each.quality.information < 0.75 for each in faces)


def test_a_steep_face_holds_less_information(verifier):
    grey = to_grey(verifier.align(STRANGER))
    assert most_information(grey, 20) == 1
    assert most_information(grey, -45) == most_information(grey, 45) < 0.95
