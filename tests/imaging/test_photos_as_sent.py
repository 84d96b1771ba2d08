"""Photos as users send them, on every route and in the command."""

import base64
import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from typer.testing import CliRunner

from gaussianface import Verifier
from gaussianface.client import Client
from gaussianface.commands.cli import app
from gaussianface.imaging.decode import MAX_FILE_BYTES
from photos import ONE, ROOT, STRANGER, blank, encoded, packed_tiff
from servers import problem

PORTRAIT = Image.open(STRANGER).convert("RGB")
UNDOING_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
NOSE = np.array([139, 126])


def with_orientation(picture, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encoded(picture.transpose(UNDOING_ORIENTATION[orientation]), "JPEG", exif=exif)


def turned(degrees):
    return PORTRAIT.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="grey")


def in_large_photo(size, scale, corner):
    canvas = Image.new("RGB", size, "grey")
    canvas.paste(PORTRAIT.resize((round(280 * scale), round(300 * scale))), corner)
    return canvas


GOOD = {
    **{f"EXIF {n}": lambda n=n: with_orientation(PORTRAIT, n) for n in UNDOING_ORIENTATION},
    **{f"turned {d}": lambda d=d: encoded(turned(d)) for d in (30, -30, 90, 180, 270)},
    **{k: lambda k=k: encoded(PORTRAIT, k) for k in ("WEBP", "AVIF", "TIFF", "BMP", "GIF")},
    **{f"PNG {m}": lambda m=m: encoded(PORTRAIT.convert(m)) for m in ("RGBA", "LA", "P", "L")},
    "16-bit": lambda: encoded(Image.fromarray(np.asarray(PORTRAIT.convert("L")) * np.uint16(257))),
    "CMYK": lambda: encoded(PORTRAIT.convert("CMYK"), "JPEG"),
    "progressive": lambda: encoded(PORTRAIT, "JPEG", progressive=True),
    "MPO": lambda: encoded(PORTRAIT, "MPO", save_all=True, append_images=[Image.open(ONE)]),
    "12-bit": lambda: packed_tiff(np.asarray(PORTRAIT, np.uint16) << 4, 12),
    "passport chip": lambda: encoded(PORTRAIT, "JPEG2000", irreversible=True, quality_layers=[20]),
    "no end marker": lambda: STRANGER.read_bytes()[:-2],
    "HEIC": (ROOT / "tests/data/stranger.heic").read_bytes,
    "fills the frame": lambda: encoded(PORTRAIT.crop((95, 75, 185, 165)).resize((112, 112))),
    "passport": lambda: encoded(PORTRAIT.crop((60, 10, 220, 215)).resize((105, 135))),
    "12 MP": lambda: with_orientation(in_large_photo((3000, 4000), 10, (100, 400)), 6),
}
BAD = {
    "wall": (blank, "no_face"),
    "noise": (lambda: encoded(Image.effect_noise((200, 200), 60)), "no_face"),
    "empty": (bytes, "unreadable_image"),
    "cut off": (lambda: STRANGER.read_bytes()[:9000], "unreadable_image"),
    "PDF": (lambda: encoded(PORTRAIT, "PDF"), "unreadable_image"),
    "text": (lambda: b"photo.jpg\n", "unreadable_image"),
    "heavy": (lambda: bytes(MAX_FILE_BYTES + 1), "too_large"),
    "vast": (lambda: b"P5 20000 20000 255 ", "too_large"),
}


@pytest.fixture(scope="module")
def door(client):
    client.post("/v1/subjects/portrait/faces", files={"image": STRANGER.read_bytes()})
    yield client
    for subject in ("portrait", "again"):
        client.delete(f"/v1/subjects/{subject}")


@pytest.fixture
def command(verifier, tmp_path, monkeypatch):
    """`gaussianface verify`, without loading the bundle anew each time."""
    monkeypatch.setattr("gaussianface.Verifier.load", lambda *_: verifier)

    def verify(content):
        (path := tmp_path / "wrong name.txt").write_bytes(content)
        return CliRunner().invoke(app, ["verify", str(STRANGER), str(path)])

    return verify


@pytest.mark.parametrize("kind", GOOD)
def test_the_decision_is_the_same(door, command, kind):
    files = {"image": (content := GOOD[kind]())}
    pair = {"image_a": ONE.read_bytes(), "image_b": content}
    other = door.post("/v1/verify", files=pair).json()
    assert other["decision"] == "no_match"
    assert ("rotated" in other["warnings"]) == (kind in ("turned 90", "turned 180", "turned 270"))
    assert command(content).exit_code == 0
    in_base64 = {"image": base64.b64encode(content).decode()}
    assert door.post("/v1/subjects/portrait/verify", json=in_base64).json()["match"]
    assert door.post("/v1/identify", files=files).json()["subject_id"] == "portrait"
    assert len(door.post("/v1/detect", files=files).json()["faces"]) == 1
    assert Image.open(io.BytesIO(door.post("/v1/align", files=files).content)).size == (120, 150)
    assert np.load(io.BytesIO(door.post("/v1/features", files=files).content)).any()
    enrolled = door.post("/v1/subjects/again/faces", files=files).json()
    assert enrolled["also_enrolled_as"] == "portrait"
    door.delete("/v1/subjects/again")


@pytest.mark.parametrize("kind", BAD)
def test_the_error_is_the_same(door, command, kind):
    content, code = BAD[kind][0](), BAD[kind][1]
    pair = {"image_a": ONE.read_bytes(), "image_b": content}
    assert problem(door.post("/v1/verify", files=pair))[1:] == (code, "image_b")
    routes = ["align", "features", "identify", "subjects/portrait/verify", "subjects/again/faces"]
    for route in routes + ["detect"] * (code != "no_face"):
        assert problem(door.post(f"/v1/{route}", files={"image": content}))[1:] == (code, "image")
    assert (result := command(content)).exit_code == 2
    assert code in result.stderr


@pytest.mark.parametrize(
    ("size", "scale"), [((4001, 3003), 9), ((8160, 6120), 18), ((8160, 6120), 1.55)]
)
def test_large_photos_give_full_size_coordinates(verifier, size, scale):
    content = encoded(in_large_photo(size, scale, corner := (1200, 200)), "JPEG")
    verdict = verifier.verify(STRANGER, content)
    assert verdict.match
    small, large = verdict.faces.a, verdict.faces.b
    assert np.abs((large.landmarks.nose - np.array(corner)) / scale - NOSE).max() < 4
    assert large.quality.size / small.quality.size == pytest.approx(scale, rel=0.06)
    assert large.box.width == pytest.approx(large.quality.size, abs=2)


@pytest.mark.parametrize("orientation", UNDOING_ORIENTATION)
def test_coordinates_are_those_that_a_viewer_shows(verifier, orientation):
    (face,) = verifier.detect(with_orientation(PORTRAIT, orientation))
    assert np.abs(face.landmarks.nose - NOSE).max() < 4


def test_a_bystander_in_a_large_photo_is_noticed(verifier):
    def beside(scale):
        canvas = in_large_photo((4000, 3000), 10, (0, 0))
        canvas.paste(Image.open(ONE).resize((round(92 * scale), round(112 * scale))), (3000, 900))
        return encoded(canvas, "JPEG")

    verdict = verifier.verify(ONE, beside(5))
    assert (verdict.match, verdict.warnings) == (False, ["multiple_faces"])
    assert len(verifier.detect(beside(3.5))) == 2


def agreement_and_loss(verify):
    """The heat map of a portrait against itself, and what a patch over the mouth takes from it."""
    masked = PORTRAIT.copy()
    masked.paste(Image.effect_noise((60, 16), 30), (110, 146))
    maps = [verify(STRANGER, encoded(each), explain=True).heat_map for each in (PORTRAIT, masked)]
    assert np.shape(maps[0].agreement) == (len(maps[0].y), len(maps[0].x))
    whole, covered = (np.array(each.agreement) for each in maps)
    return whole, whole - covered


def test_the_heat_map_shows_where_two_faces_differ(client):
    with Client(str(client.base_url)) as remote:
        agreement, loss = agreement_and_loss(remote.verify)
    middle = np.s_[len(loss.T) // 3 : -(len(loss.T) // 3)]
    assert agreement[1:, middle].min() > 0  # The network finds next to nothing in the hair.
    assert loss[-2:, middle].mean() > loss[: len(loss) // 3].mean() + 1


def test_patches_stand_in_for_the_heat_map_of_the_released_network(release):
    agreement, loss = agreement_and_loss(Verifier(release.bundle).verify)
    assert agreement.min() > 0
    assert loss[-2:, 3:7].mean() > loss[:4].mean() + 1
