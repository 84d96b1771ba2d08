"""A collection's name, logo and colour."""

import io
from base64 import b64decode, b64encode

import numpy as np
import pytest
from PIL import Image

from challenging import Challenge
from databases import execute
from photos import encoded
from servers import problem, run

PATH = "/v1/collections/branded"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


@pytest.fixture
def branded(client):
    client.post("/v1/collections", json={"collection_id": "branded"}).raise_for_status()
    yield client
    client.delete(PATH)


def set_logo(server, content):
    return server.patch(PATH, json={"logo": b64encode(content).decode()})


def test_a_logo_is_drawn_again_small_and_without_the_rest_of_its_file(branded):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 800, 3), np.uint8))
    logo = set_logo(branded, encoded(noise, "PNG") + b"<script>").json()["logo"]
    png = b64decode(logo.removeprefix("data:image/png;base64,"))
    assert (Image.open(io.BytesIO(png)).size, b"<script>" in png) == ((256, 96), False)
    assert len(png) < 26_000
    assert branded.patch(PATH, json={"colour": "#00aa00"}).json()["logo"] == logo
    assert branded.patch(PATH, json={"logo": None}).json()["logo"] is None


def test_what_is_no_logo_colour_or_name_is_refused(branded):
    assert problem(set_logo(branded, SVG)) == (422, "unreadable_image", "logo")
    assert problem(set_logo(branded, bytes(2**20 + 1))) == (413, "too_large", "logo")
    huge = encoded(Image.new("1", (5000, 5000)), "PNG")
    assert problem(set_logo(branded, huge)) == (413, "too_large", "logo")
    for name, value in [("colour", "red; x"), ("display_name", "a\u202eb"), ("logo", "https://x")]:
        assert problem(branded.patch(PATH, json={name: value}))[::2] == (422, name)


def test_a_challenge_shows_its_own_collections_look(branded):
    branded.patch(PATH, json={"display_name": " Acme  <b> ", "colour": "#ffcc00"})
    inside = Challenge(branded, params={"collection": "branded"}, liveness_only=True, lang="pt-BR")
    shown = inside.instructions()
    assert [shown[name] for name in ("display_name", "colour", "lang")] == [
        "Acme <b>",
        "#ffcc00",
        "pt-BR",
    ]
    assert Challenge(branded, liveness_only=True).instructions()["display_name"] is None


def test_the_look_survives_export_and_import(branded, tmp_path):
    branded.patch(PATH, json={"display_name": "Acme", "colour": "#ffcc00"})
    stored = set_logo(branded, encoded(Image.new("RGBA", (40, 40), "red"), "PNG")).json()
    backup, data = tmp_path / "backup", branded.log.parent / "data"
    assert run("export", backup, "--collection", "branded", data_dir=data).returncode == 0
    assert run("import", backup, "--as", "copy", data_dir=tmp_path).returncode == 0
    query = "SELECT display_name, logo, colour FROM collections WHERE id = 'copy'"
    (row,) = execute(f"sqlite:///{tmp_path}/subjects.sqlite", query)
    assert tuple(row) == ("Acme", stored["logo"], "#ffcc00")
