"""Subjects of an older bundle: what they cost the others, and their move to the served one."""

import json
import shutil

import pytest
from PIL import Image, ImageFilter

from calls import enrol, identify, listed, trail, verify
from databases import execute
from gaussianface import Verifier
from photos import ONE, STRANGER, encoded, two_people
from servers import problem, serving


@pytest.fixture
def renamed(release, tmp_path):
    """The release's bundle under another id, which makes all its subjects older ones."""
    folder = shutil.copytree(release.folder / "shipped", tmp_path / "renamed")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"name": "renamed"}))
    return folder


def test_an_older_bundle_that_cannot_take_part_is_left_out_alone(release, renamed, tmp_path):
    with release.database("mixed", "sqlite", tmp_path) as url:
        execute(url, "UPDATE models SET archive = substr(archive, 1, 999) WHERE id LIKE 'default%'")
        with serving(tmp_path, database_url=url, model=renamed) as server:
            assert enrol(server, "new", STRANGER).status_code == 201
            # `trained` supports no rate as low as the default, and the others' archive is cut.
            beside = identify(server, STRANGER).json()
            assert (beside["subject_id"], beside["warnings"]) == ("new", ["subjects_skipped"])
            lax = identify(server, release.photo("b2.png"), fmr=0.8).json()
            assert lax["subject_id"] == "trained"
            assert problem(verify(server, "007", STRANGER))[:2] == (409, "model_mismatch")
            for subject in listed(server, needs_reenrolment=True):
                server.delete(f"/v1/subjects/{subject}")
            assert identify(server, STRANGER).json() == beside | {"warnings": []}


def barely_the_stranger(release):
    """A clear photo that only just matches the stranger's under the release's bundle."""
    verifier = Verifier(release.bundle)
    own, other = (Image.fromarray(verifier.align(p)) for p in (STRANGER, release.photo("b0.png")))
    blends = (encoded(Image.blend(other, own, share / 25)) for share in range(8, 26))
    return next(each for each in blends if verifier.verify(STRANGER, each, fmr=1e-4))


@pytest.mark.parametrize("wanted", [True, False])
def test_only_a_sure_match_on_a_good_photo_moves_a_subject(release, renamed, tmp_path, wanted):
    two, weak = release.photo("two.jpg"), barely_the_stranger(release)
    blurred = encoded(Image.open(STRANGER).filter(ImageFilter.GaussianBlur(3.5)))
    with (
        release.database("plain", "sqlite", tmp_path) as url,
        serving(tmp_path, database_url=url, model=renamed, upgrade_on_match=wanted) as server,
    ):
        assert verify(server, "Zoë", STRANGER, fmr=0.9).json()["match"] is False
        assert "low_information" in verify(server, "007", blurred, fmr=0.5).json()["warnings"]
        assert verify(server, "007", two_people(), fmr=0.5).json()["match"]
        barely = verify(server, "007", weak, fmr=1e-4).json()
        assert (barely["match"], barely["warnings"]) == (True, [])
        assert trail(server, action="upgrade") == []

        old = verify(server, "Zoë", two).json()["model"]
        assert identify(server, release.photo("large.jpg")).json()["subject_id"] == "007"
        moved = ["Zoë", "007"] if wanted else []
        assert trail(server, action="upgrade") == [("upgrade", each, None) for each in moved]
        assert listed(server, needs_reenrolment=False) == moved
        again = verify(server, "Zoë", ONE).json()
        assert (again["match"], again["model"] != old) == (True, wanted)
