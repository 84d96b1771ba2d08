"""The paths that only a large data set takes, reached by lowering the limits that guard them."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import build_bundle
from gaussianface.training.calibrate import calibrate_bundle
from gaussianface.training.data.damaged_copies import damaged_alike
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import impostor_pairs
from gaussianface.training.data.splits import MOST_PHOTOS, hold_back
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.pca import fit_window_pca
from gaussianface.training.measure.scoring import templates_of
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import NetworkRecipe, Recipe

BATCH_SIZES = {
    "methods.base.FACES_AT_ONCE": 7,
    "methods.base.NUMBERS_AT_ONCE": 20_000,
    "training.fit.folds.FACES_AT_ONCE": 7,
    "training.fit.pca.FACES_AT_ONCE": 7,
    "training.measure.scoring.FACES_AT_ONCE": 7,
}
SAMPLE_SIZES = {
    "gp.classifier.MOST_POINTS_FOR_K_MEANS": 60,
    "training.data.damaged_copies.PEOPLE_A_SET": 4,
    "training.data.pairs.MOST_PHOTOS_COUNTED": 3,
    "training.data.weighted_sample.MOST_PHOTOS_COUNTED": 3,
    "training.fit.allowance.MOST_PAIRS": 80,
    "training.fit.cohort.MOST_FACES": 40,
    "training.outside.examples.MOST_FACES": 30,
    "training.fit.trainer.MOST_HELD_BACK_PAIRS": 80,
}


@pytest.fixture
def lower(monkeypatch):
    def lower(limits):
        for name, value in limits.items():
            monkeypatch.setattr(f"gaussianface.{name}", value)

    return lower


@pytest.fixture(scope="module")
def outside_network(release):
    return NetworkRecipe(file=str(release.folder / "shipped/network.onnx"))


@pytest.mark.parametrize("parts", ["shipped", "outside"])
def test_several_processes_extract_what_one_does(
    parts, outside_network, folders, lower, monkeypatch, tmp_path, capsys
):
    for person in sorted((folders / "source").iterdir())[:2]:
        shutil.copytree(person, tmp_path / "people" / person.name)
    (tmp_path / "people" / person.name / "3-broken.jpg").write_text("no photo")
    dataset, names = read_people_folders(tmp_path / "people"), ["embedding", "quality", "crop"]
    recipe = Recipe(detector="hog", network=outside_network) if parts == "outside" else None
    extractor = load_pretrained(tmp_path / "serial", recipe).extractor
    # This opens the network's session, which cannot be sent to another process.
    expected = [extractor.extract(dataset, names, damage) for damage in (None, "blurred")]

    lower({"training.data.extraction.PHOTOS_AT_ONCE": 2})
    monkeypatch.setattr("gaussianface.training.data.extraction.usable_cores", lambda: 2)
    monkeypatch.setattr("gaussianface.training.data.extraction.decode", None)  # In this process.
    extractor = replace(extractor, cache_folder=tmp_path / "parallel")
    for damage, serial in zip((None, "blurred"), expected, strict=True):
        faces = extractor.extract(dataset, names, damage)
        assert faces.paths == serial.paths
        for name in names:
            assert_allclose(faces.descriptors[name], serial.descriptors[name], atol=1e-5)
    assert capsys.readouterr().err.count("3-broken.jpg") == 2


def test_batches_change_no_score(folders, pretrained, lower):
    methods = Bundle.load().methods.values()
    needs = {need for method in methods for need in method.needs}
    faces = pretrained.extractor.extract(read_people_folders(folders / "source"), needs)
    pairs = impostor_pairs(faces.person_numbers, 60, np.random.default_rng(0))

    def scores():
        return [compare_pairs(each, templates_of(each, faces), pairs).score for each in methods]

    whole = scores()
    lower(BATCH_SIZES)
    assert_allclose(scores(), whole, atol=1e-3)


def test_batches_change_no_principal_component(lower):
    histograms = np.random.default_rng(0).normal(0, 2.0 ** np.arange(6), (40, 3, 6))
    whole = fit_window_pca(histograms, 2)[1]
    lower(BATCH_SIZES)
    assert_allclose(np.abs(fit_window_pca(histograms, 2)[1]), np.abs(whole), atol=0.05)


@pytest.mark.parametrize("parts", ["shipped", "outside"])
def test_training_on_samples_gives_an_accurate_bundle(
    parts, outside_network, folders, cache, lower, tmp_path
):
    lower(BATCH_SIZES | SAMPLE_SIZES)
    recipe = Recipe(network=outside_network, damaged_sets=6)
    if parts == "shipped":
        recipe = Recipe(
            methods=["fe-bc", "fused"], damaged_sets=6, pairs=200, sigmas=[1], betas=[0.3]
        )
    pretrained = load_pretrained(cache, recipe)
    build_bundle(recipe, folders / "target", [folders / "source"], pretrained, tmp_path / "out")
    methods = Bundle.load(tmp_path / "out").methods
    faces = pretrained.extractor.extract(read_people_folders(folders / "test"), recipe.descriptors)
    for name, method in methods.items():
        assert run_trials(method, faces).balanced_accuracy() > (0.9 if name == "fused" else 0.7)
    if parts == "outside":  # Its cohort comes from the training photos.
        assert len(methods["fused"].cohort.embeddings) <= 40


def test_calibration_samples_photos_and_pairs(folders, lower, tmp_path):
    lower({"training.calibrate.MOST_PHOTOS": 3, "training.calibrate.MOST_PAIRS": 700})
    shipped = Bundle.load()
    base = replace(shipped, methods={"fused": shipped.methods["fused"]})
    manifest = calibrate_bundle(base, folders / "target", None, tmp_path / "out")
    assert manifest.training_data[-1]["photos"] == 16 * 3
    figures = manifest.validation["fused"]
    assert figures["genuine_pairs"] + figures["impostor_pairs"] == pytest.approx(700, rel=0.1)


def faces_of(counts):
    people = np.repeat(np.arange(len(counts)), counts).astype(str)
    return Faces("some", [Path()] * len(people), people, {})


def test_a_much_photographed_person_gives_only_some_photos():
    learnt, _ = hold_back(faces_of([500, *[3] * 20]), np.random.default_rng(0))
    assert np.count_nonzero(learnt.people == "0") == MOST_PHOTOS


def test_large_sources_weigh_no_more_than_their_worth():
    sample = WeightedSample.of([faces_of([2] * 10), faces_of([3] * 1000)], None, worth=600)
    weights = sample.weights[sample.people]
    assert weights[20:].sum() / weights[0] == pytest.approx(600)


def test_several_processes_damage_strangers_as_one_does(folders, pretrained, lower, tmp_path):
    faces = pretrained.extractor.extract(
        read_people_folders(folders / "source"), ["crop", "quality"]
    )

    def embeddings(cache):
        extractor = replace(pretrained.extractor, cache_folder=tmp_path / cache)
        sets = damaged_alike(faces, extractor, ["embedding"], sets=3, seed=0)
        return [each.descriptors["embedding"] for each in sets]

    serial = embeddings("serial")
    lower({"training.data.cache.LEAST_FACES_FOR_CORES": 1})
    assert_allclose(embeddings("parallel"), serial, atol=1e-5)
