"""Bundles for other makers' networks, from the recipe to a served site."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from calls import enrol, listed, verify
from gaussianface import Verifier
from gaussianface.errors import InvalidRequestError
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import build_bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.extraction import CROP, Extractor
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.outside import examples
from gaussianface.training.outside.check import check_recipe
from gaussianface.training.outside.graph import adapt
from gaussianface.training.outside.information import _examples, with_information
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import NetworkRecipe, read_recipe
from photos import ONE, ROOT, TWO
from servers import run, serving
from small_networks import channel_means, edge_descriptor, red_spot_detector

RIGHT = NetworkRecipe(file="", mean=127.5, deviation=127.5)
RECIPE = """
damaged_sets = 30

[network]
file = "acme.onnx"
mean = 127.5
deviation = 127.5

[origins."acme.onnx"]
terms = "Licence 42 <from> Acme"
data = { "Acme Faces" = "With consent" }

[origins.target]
terms = "Credit AT&T"
"""


@pytest.fixture(scope="module")
def pairs(folders, pretrained):
    return examples.pairs_to_check(read_people_folders(folders / "target"), pretrained.extractor)


@pytest.fixture
def recipes(tmp_path):
    (tmp_path / "acme.onnx").write_bytes(edge_descriptor())
    return tmp_path


def test_the_recipe_says_how_a_network_reads_pixels():
    recipe = NetworkRecipe(file="", channels="bgr", mean=10, deviation=(1, 2, 4))
    crop = np.full((112, 112, 3), [50, 30, 20], np.uint8)
    embedding = adapt(channel_means(), recipe).describe(crop)["embedding"]
    assert embedding == pytest.approx(np.full(3, 3**-0.5))


def test_channels_may_come_last(pairs):
    first, last = (edge_descriptor(shape) for shape in [(1, 3, 112, 112), (1, 112, 112, 3)])
    a, b = (adapt(each, RIGHT).describe(pairs[0, 0])["embedding"] for each in (first, last))
    assert a == pytest.approx(b, abs=1e-5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>", "no ONNX network"),
        (edge_descriptor(("n", 3, 160, 160)), "input has the shape (any, 3, 160, 160)"),
        (edge_descriptor((1, 1, 112, 112)), "must take one colour face"),
    ],
    ids=["web page", "larger", "grey"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(content, message):
    with pytest.raises(InvalidRequestError, match=re.escape(message)):
        adapt(content, RIGHT)


def test_a_wrong_scale_or_channel_order_is_named(pairs):
    """Blue shows other people here, so only the right order can work."""
    rng, tinted = np.random.default_rng(0), pairs.copy()
    tinted[..., 2] = rng.permutation(np.concatenate(pairs)[..., 2]).reshape(pairs.shape[:-1])
    check_recipe(edge_descriptor(), RIGHT, tinted)
    with pytest.raises(InvalidRequestError, match=r"scale is wrong.* Write mean = "):
        check_recipe(edge_descriptor(), NetworkRecipe(file=""), tinted)
    with pytest.raises(InvalidRequestError, match=r'order is wrong.* Write channels = "rgb"'):
        check_recipe(edge_descriptor(), RIGHT.model_copy(update={"channels": "bgr"}), tinted)
    with pytest.raises(InvalidRequestError, match="does not tell the target's people apart"):
        check_recipe(channel_means(), RIGHT, pairs)


def test_a_network_that_is_named_without_a_recipe_is_checked_too(folders, cache, tmp_path):
    (file := tmp_path / "theirs.onnx").write_bytes(edge_descriptor())
    with pytest.raises(InvalidRequestError, match=r"scale is wrong.* under \[network\]"):
        load_pretrained(cache, network=file, check_on=read_people_folders(folders / "target"))


def test_the_estimate_falls_under_damage_and_leaves_the_embedding(
    pairs, folders, pretrained, cache
):
    plain = adapt(edge_descriptor(), RIGHT)
    network = with_information(plain, np.concatenate(pairs), cache, seed=0)
    others, extract = read_people_folders(folders / "test"), pretrained.extractor.extract
    told = {}
    for damage in None, "portrait masked", "portrait halftone":
        crops = extract(others, [CROP], damage).descriptors[CROP]
        told[damage] = np.median([network.describe(each)["information"] for each in crops])
    assert told[None] > 0.93
    assert max(told["portrait masked"], told["portrait halftone"]) < told[None] - 0.05
    before, after = (each.describe(crops[0])["embedding"] for each in (plain, network))
    assert after == pytest.approx(before, abs=1e-5)


def test_a_stopped_run_goes_on_from_its_cache(pairs, tmp_path, monkeypatch):
    network, crops, done = adapt(edge_descriptor(), RIGHT), np.concatenate(pairs), []
    module = "gaussianface.training.outside.information"
    whole = with_information(network, crops, tmp_path / "whole", seed=0)

    def stopping_once(*job):
        done.append(job[-1])
        if len(done) == 3:
            raise KeyboardInterrupt
        return _examples(*job)

    monkeypatch.setattr(f"{module}._examples", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        with_information(network, crops, tmp_path / "stopped", seed=0)
    assert with_information(network, crops, tmp_path / "stopped", seed=0) == whole
    assert done == [0, 50, 100, 100, 150]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            ("origins.target", "origins.targets"),
            "No file or folder of this bundle is called targets",
        ),
        (("mean = 127.5\ndeviation = 127.5", ""), "scale is wrong"),
        (("damaged_sets = 30", 'detector = "acme.onnx"'), "no detector in YuNet's format"),
        (
            ("damaged_sets = 30", 'pose = "acme.onnx"'),
            "is not from `python -m research train-pose`",
        ),
    ],
)
def test_the_command_refuses_a_wrong_recipe_first(change, message, recipes, folders, cache):
    (recipes / "acme.toml").write_text(RECIPE.replace(*change))
    arguments = ["--target", folders / "target", "--cache", cache, "--out", recipes / "acme"]
    result = run("train", recipes / "acme.toml", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert "Damaging" not in result.stderr


def test_one_command_makes_a_bundle_and_a_site_moves_to_it(
    recipes, folders, cache, tmp_path_factory
):
    (recipes / "acme.toml").write_text(RECIPE, encoding="utf-8-sig", newline="\r\n")
    out = (site := tmp_path_factory.mktemp("site")) / "acme"
    arguments = ["--target", folders / "target", "--unlabelled", folders / "source"]
    result = run("train", recipes / "acme.toml", *arguments, "--cache", cache, "--out", out)
    assert result.returncode == 0, result.stderr
    assert "The shipped bundle" in result.stdout
    assert len(re.findall(r"^\w.* [\d.]+ +[\d.]+% +[\d.]+ +[\d.]+%$", result.stdout, re.M)) == 11
    shutil.rmtree(recipes)

    verifier = Verifier.load(out)
    lowest, method = verifier.card.min_fmr["fused"], verifier.bundle.methods["fused"]
    extractor = Extractor(verifier.bundle.pipeline, cache)
    unseen = extractor.extract(read_people_folders(folders / "test"), method.needs)
    assert run_trials(method, unseen).balanced_accuracy() > 0.75
    with pytest.raises(InvalidRequestError, match="heat map"):
        verifier.verify(ONE, TWO, fmr=lowest, explain=True)

    with serving(site) as server:
        assert enrol(server, "ada", ONE).status_code == 201
    with serving(site, model=out) as server:
        card = server.get("/v1/model").json()
        assert listed(server, needs_reenrolment=True) == ["ada"]
        kept = verify(server, "ada", TWO).json()
        assert (kept["match"], kept["model"]) == (True, Bundle.load().id)
        assert enrol(server, "ada", ONE).status_code == 201
        moved = verify(server, "ada", ONE, fmr=lowest).json()
        assert (moved["match"], moved["model"]) == (True, card["id"])
    assert card["recipe"]["network"]["file"] == "acme.onnx"
    assert str(recipes) not in json.dumps(card)
    origins = {each["part"]: each for each in card["provenance"]}
    assert origins["descriptor"]["terms"] == "Licence 42 <from> Acme"
    assert origins["descriptor"]["data"] == {"Acme Faces": "With consent"}
    assert origins["information"]["data"] == {"target": "Credit AT&T", "source": None}
    ours = {part for part, each in origins.items() if each["shipped"]}
    assert ours == {"detector", "landmarks", "pose"}


def test_a_bundle_can_hold_and_need_nothing_of_ours(recipes, folders, pretrained, cache):
    """The stand-in for YuNet finds no real face, so ours finds the training faces for it."""
    (recipes / "finder.onnx").write_bytes(red_spot_detector())
    # Another name for the producer makes it a file that the project did not publish.
    pose = (ROOT / "model_store/pose/pose.onnx").read_bytes().replace(b"pytorch", b"another", 1)
    (recipes / "pose.onnx").write_bytes(pose)
    own = 'damaged_sets = 4\ndetector = "finder.onnx"\npose = "pose.onnx"'
    (recipes / "acme.toml").write_text(RECIPE.replace("damaged_sets = 30", own))
    recipe = read_recipe(str(recipes / "acme.toml"))
    parts = load_pretrained(cache, recipe)
    found_by_ours = replace(
        parts.extractor.pipeline, finder_models=pretrained.extractor.pipeline.finder_models
    )
    parts = parts._replace(extractor=replace(parts.extractor, pipeline=found_by_ours))
    build_bundle(recipe, folders / "target", [], parts, recipes / "first")
    built = Bundle.load(recipes / "first")
    finder = load_pretrained(cache, recipe).extractor.pipeline.finder_models
    manifest = replace(built, pipeline=replace(built.pipeline, finder_models=finder)).save(
        recipes / "own"
    )
    assert manifest.networks.keys() == {"yunet.onnx", "outside.onnx", "pose.onnx"}
    assert not {*manifest.files.values()} & {*Bundle.load().manifest.files.values()}
    card = Verifier.load(recipes / "own", liveness_model=None).card
    assert [each.part for each in card.provenance if not each.shipped] == [
        *("detector", "descriptor", "pose", "information", "cohort", "methods")
    ]
    assert len(card.provenance) == 6
