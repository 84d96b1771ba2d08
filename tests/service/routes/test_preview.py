"""The route that returns a photo as the service reads it."""

import io

import numpy as np
import pytest
from PIL import Image

from browsing import HEIC, sideways
from gaussianface.imaging.decode import decode
from photos import blank, encoded
from servers import problem

PHOTOS = {
    "heic": HEIC.read_bytes,
    "turned tiff": lambda: sideways("TIFF"),
    "large turned jpeg": lambda: sideways("JPEG", scale=4),
    "no face": blank,
    "transparent strip": lambda: encoded(Image.new("RGBA", (3000, 1))),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_the_preview_is_the_decoded_photo_and_nothing_else(client, name):
    photo = PHOTOS[name]()
    preview = Image.open(io.BytesIO(client.post("/v1/preview", files={"image": photo}).content))
    (upright := Image.fromarray(decode(photo))).thumbnail((800, 800))
    assert (preview.format, preview.size, dict(preview.getexif())) == ("JPEG", upright.size, {})
    assert np.abs(np.asarray(preview, float) - upright).mean() < 4


def test_a_file_that_is_no_photo_is_refused(client):
    reply = client.post("/v1/preview", files={"image": b"text"})
    assert problem(reply) == (422, "unreadable_image", "image")
