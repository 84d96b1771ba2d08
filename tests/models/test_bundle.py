import json
import shutil

import pytest

from gaussianface import Verifier
from gaussianface.errors import BundleError
from gaussianface.models.bundle import Bundle, bundle_folder
from photos import ONE, ROOT, TWO
from servers import run


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(bundle_folder("default"), tmp_path / "copy")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_saved_bundle_gives_the_same_answers(verifier, tmp_path):
    Bundle.load().save(tmp_path / "saved")
    saved = Verifier.load(tmp_path / "saved")
    for method in verifier.card.methods:
        before, after = (each.verify(ONE, TWO, method=method) for each in (verifier, saved))
        assert (before.score, before.threshold) == (after.score, after.threshold)


@pytest.mark.parametrize("frozen", ["release", "second_release", "third_release"])
def test_a_released_bundle_saved_in_todays_format_gives_the_same_answers(frozen, request, tmp_path):
    """`refit` does that with the methods that it leaves alone."""
    bundle = request.getfixturevalue(frozen).bundle
    assert bundle.save(tmp_path / "saved").format == 4
    verifiers = Verifier(bundle), Verifier.load(tmp_path / "saved")
    for method in bundle.methods:
        before, after = (each.verify(ONE, TWO, method=method, fmr=0.01) for each in verifiers)
        assert (before.score, before.threshold) == (after.score, after.threshold)


def test_saving_never_overwrites(copy):
    with pytest.raises(BundleError, match="not empty"):
        Bundle.load().save(copy)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: flip_a_bit(f / "cohort.npz"), "cohort.npz does not match"),
        (lambda f: flip_a_bit(f / "jb.thresholds.npz"), "jb.thresholds.npz does not match"),
        (lambda f: (f / "codebook.npz").unlink(), "codebook.npz cannot be read"),
        (lambda f: (f / "manifest.json").write_text("{"), "manifest.json cannot be read"),
        (lambda f: (f / "manifest.json").write_text("[]"), "manifest.json cannot be read"),
        (lambda f: edit_manifest(f, format=99), "has format 99"),
        (lambda f: edit_manifest(f, files={}), "lacks 'landmarks.dat'"),
        (lambda f: edit_manifest(f, methods=["jb", "new"]), "does not know"),
        (lambda f: edit_manifest(f, methods=[]), "default method"),
        (shutil.rmtree, "neither a shipped bundle"),
    ],
)
def test_damage_is_named(copy, damage, message):
    damage(copy)
    with pytest.raises(BundleError, match=message):
        Bundle.load(copy)


def test_a_damaged_bundle_stops_the_start(copy):
    flip_a_bit(copy / "lbp-face.npz")
    result = run("serve", "--model", copy, "--port", 0)
    assert result.returncode == 2
    assert "lbp-face.npz does not match its checksum" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_store_stays_under_40_mb():
    assert sum(path.stat().st_size for path in (ROOT / "model_store").rglob("*")) < 40e6
