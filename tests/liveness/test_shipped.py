"""The shipped liveness network, on a portrait and on prints and a screen drawn from it."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from photos import STRANGER, encoded
from servers import serving


def held_up(picture, margin, colour):
    """The picture in a border, tilted a little before a wall."""
    sheet = Image.new("RGB", tuple(side + 2 * margin for side in picture.size), colour)
    sheet.paste(picture, (margin, margin))
    wall = Image.new("RGB", (2 * sheet.width, 2 * sheet.height), (120, 110, 100))
    wall.paste(sheet, (sheet.width // 2, sheet.height // 2))
    return wall.rotate(4, Image.BICUBIC).filter(ImageFilter.GaussianBlur(0.7))


def head_of(verifier, path):
    box = verifier.detect(path)[0].box
    x, y, side = box.x + box.width / 2, box.y + box.height / 2, box.width
    corners = x - 0.7 * side, y - 0.9 * side, x + 0.7 * side, y + 0.75 * side
    return Image.open(path).convert("RGB").crop(corners).resize((224, 264))


def printed(head):
    return held_up(
        ImageEnhance.Contrast(ImageEnhance.Color(head).enhance(0.7)).enhance(0.8), 14, "white"
    )


def printed_in_grey(head):
    return printed(head.convert("L").convert("RGB"))


def on_a_screen(head):
    stripes = 1 + 0.08 * np.sin(np.add.outer(0.5 * np.arange(264), 0.9 * np.arange(224)))
    shown = Image.fromarray((head * stripes[..., None] * [0.9, 0.97, 1.1]).clip(0, 255).astype("B"))
    ImageDraw.Draw(shown, "RGBA").polygon([(0, 0), (90, 0), (0, 150)], (255, 255, 255, 50))
    return held_up(shown, 16, "black")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("shipped"), liveness_model="shipped") as server:
        server.post(
            "/v1/subjects/1042/faces", files={"image": STRANGER.read_bytes()}
        ).raise_for_status()
        yield server


@pytest.mark.parametrize("camera", ["RGB", "L"])
def test_the_portrait_itself_is_live(server, camera):
    files = {"image": encoded(Image.open(STRANGER).convert(camera))}
    verdict = server.post("/v1/subjects/1042/verify?liveness=true", files=files).json()
    assert (verdict["decision"], verdict["liveness"]["live"]) == ("match", True)


@pytest.mark.parametrize("attack", [printed, printed_in_grey, on_a_screen])
def test_a_picture_of_the_owner_matches_but_is_not_live(server, verifier, attack):
    files = {"image": encoded(attack(head_of(verifier, STRANGER)))}
    unchecked, checked = (
        server.post("/v1/subjects/1042/verify", params={"liveness": asked}, files=files).json()
        for asked in (False, True)
    )
    assert (unchecked["decision"], checked["decision"]) == ("match", "not_live")
