import numpy as np
import pytest

from gaussianface.imaging.yunet_finder import YuNetModels
from small_networks import red_spot_detector


def with_spots(size, radius, *places):
    pixels = np.full((*size[::-1], 3), 128, np.uint8)
    for x, y in places:
        pixels[y - radius : y + radius, x - radius : x + radius] = 255, 0, 0
    return pixels


@pytest.mark.parametrize(
    ("size", "radius", "places"),
    [
        ((640, 480), 6, [(150, 200), (500, 300)]),
        ((1280, 720), 12, [(900, 200)]),
        ((3200, 2400), 12, [(2404, 1004)]),  # Only the fine scan sees it.
        ((640, 480), 6, []),
    ],
)
def test_faces_are_found_in_the_photos_own_pixels(size, radius, places):
    faces = YuNetModels(red_spot_detector()).load().find(with_spots(size, radius, *places))
    found = sorted(face.centre.tolist() for face in faces)
    assert np.array(found) == pytest.approx(np.array(places), abs=radius)
