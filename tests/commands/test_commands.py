import json
import shutil
from unittest import mock

import pytest
from typer.testing import CliRunner

from gaussianface import Verifier
from gaussianface.commands.cli import app
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import unsupported_rate_warning
from gaussianface.training.recipe import NAMED_RECIPES
from photos import ONE, STRANGER, TWO, blank
from servers import run


def test_verify_exits_by_its_answer(tmp_path):
    same, other = run("verify", ONE, TWO, "--json"), run("verify", ONE, STRANGER)
    assert (same.returncode, json.loads(same.stdout)["decision"]) == (0, "match")
    assert (other.returncode, other.stdout.split(":")[0]) == (1, "no_match")
    failed = run("verify", ONE, tmp_path / "missing.jpg")
    assert failed.returncode == 2
    assert failed.stderr.startswith("Error (unreadable_image): image_b: Cannot read")


def train_default(*arguments, **smaller):
    """The recipe's sizes suit thousands of people. The tests' 16 need fewer damaged sets."""
    with mock.patch.dict(NAMED_RECIPES["default"], damaged_sets=12, **smaller):
        result = CliRunner().invoke(app, ["train", "default", "--pca", "40", *map(str, arguments)])
    assert result.exit_code == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def trained(folders, cache, tmp_path_factory):
    """Training on a folder as users keep one."""
    root = tmp_path_factory.mktemp("trained")
    target = shutil.copytree(folders / "target", root / "my camera")
    (target / "s1").rename(person := target / "Zoë [front] O'Neil")
    (person / "1.pgm").rename(person / "FIRST PHOTO.PGM")
    (person / "wall.png").write_bytes(blank())
    for stray in (
        person / "broken.jpg",
        person / "._1.jpg",
        person / "Thumbs.db",
        target / "a.txt",
    ):
        stray.write_text("stray")
    arguments = ["--target", target, "--source", folders / "source", "--cache", cache]
    return root / "mine", train_default(*arguments, "--out", root / "mine")


def test_the_default_recipe_still_trains_on_the_released_network(release, folders, cache, tmp_path):
    shipped, arguments = (
        release.folder / "shipped",
        ["--target", folders / "target", "--cache", cache],
    )
    arguments += ["--landmarks", shipped / "landmarks.dat", "--network", shipped / "network.onnx"]
    train_default(*arguments, "--out", tmp_path / "old", pairs=200, sigmas=[1], betas=[0.3])
    assert Bundle.load(tmp_path / "old").methods.keys() == release.bundle.methods.keys()


def test_training_lists_the_photos_that_it_skips(trained):
    skipped = [line for line in trained[1].stderr.splitlines() if line.startswith("Skipped")]
    assert len(skipped) == 2
    assert "Zoë [front] O'Neil/broken.jpg: The file is empty, cut off or not an" in skipped[0]
    assert "wall.png: No face was found" in skipped[1]


def test_a_small_bundle_verifies_but_promises_no_low_rate(trained):
    verifier = Verifier.load(trained[0])
    assert verifier.card.details["2d-jb"].structure["pca_size"] == 40
    assert [data["people"] for data in verifier.card.training_data] == [16, 5, 6]
    for method, lowest in verifier.card.min_fmr.items():
        assert lowest > 1e-2
        assert verifier.verify(ONE, ONE, method=method, fmr=lowest).match
    assert "fmr_unsupported" in run("verify", ONE, TWO, "--model", trained[0]).stderr


def test_training_warns_that_the_default_rate_cannot_be_served(trained):
    (warning,) = (line for line in trained[1].stderr.splitlines() if line.startswith("Warning"))
    assert "cannot serve the default false-match rate, 0.001, with jb, 2d-jb, bc" in warning
    assert unsupported_rate_warning(Bundle.load().manifest) is None


def test_evaluate_warns_of_the_bundles_own_photos(trained, folders, cache, tmp_path):
    """The folder's name, and one person's and one photo's, differ from those in training."""
    arguments = ["--model", trained[0], "--data", folders / "target", "--cache", cache]
    result = run("evaluate", *arguments, "--method", "jb", "--report", tmp_path / "page.html")
    photos = len(list((folders / "target").glob("*/*")))
    warning = f"The bundle was trained on {photos} of these {photos} photos."
    assert (result.returncode, f"Warning: {warning}" in result.stderr) == (0, True)
    assert warning in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_evaluate_measures_unseen_people_and_records_it(trained, folders, cache):
    arguments = ["--model", trained[0], "--data", folders / "test", "--cache", cache]
    result = json.loads(run("evaluate", *arguments, "--json", "--record").stdout)
    accuracies = {name: each["balanced_accuracy"] for name, each in result["methods"].items()}
    assert accuracies["fused"] > 0.95
    assert min(accuracies.values()) > 0.7
    assert result["warnings"] == []
    assert Verifier.load(trained[0]).card.evaluation == result
    assert "balanced accuracy" in run("evaluate", *arguments, "--method", "jb").stdout


@pytest.mark.parametrize(
    ("recipe", "target", "flags", "message"),
    [
        ("best", "target", [], "Name one of default"),
        ("jb", "missing", [], "is not a folder"),
        ("jb", "target/s1", [], "one sub-folder a person"),
        ("jb", "source", [], "needs at least 8"),
        ("jb", "target", ["--depth", 50], "Lower depth"),
        ("2d-jb", "target", ["--decider", "tree"], "decider: Input should be"),
    ],
)
def test_training_errors_are_plain(folders, cache, tmp_path, recipe, target, flags, message):
    arguments = ["--target", folders / target, "--out", tmp_path / "out", "--cache", cache]
    result = run("train", recipe, *arguments, *flags)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
