import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gaussianface import Verifier
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import build_bundle
from gaussianface.training.data import pairs
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.splits import hold_back
from gaussianface.training.fit.folds import cross_fitted
from gaussianface.training.fit.thresholds import measure_thresholds
from gaussianface.training.measure.metrics import Trials, accuracy
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.recipe import read_recipe
from photos import ONE, STRANGER, TWO, blank


@pytest.fixture(scope="module")
def extractor(pretrained):
    return pretrained.extractor


def test_the_seed_decides_the_bundle(folders, pretrained, tmp_path):
    def files(seed, name):
        recipe = read_recipe("2d-jb", seed=seed)
        return build_bundle(recipe, folders / "target", [], pretrained, tmp_path / name).files

    assert files(1, "first") == files(1, "again") != files(2, "other")


@pytest.mark.parametrize("decider", ["lr2", "svm", "svm-gaussian"])
def test_a_recipe_file_selects_the_decider_and_depth(folders, pretrained, tmp_path, decider):
    (file := tmp_path / "r.toml").write_text(
        f'methods = ["2d-jb"]\ndecider = "{decider}"\ndepth = 5'
    )
    build_bundle(read_recipe(str(file)), folders / "target", [], pretrained, tmp_path / "out")
    verifier = Verifier.load(tmp_path / "out")
    assert verifier.card.details["2d-jb"].structure["decider"] == decider
    assert verifier.verify(TWO, TWO, fmr=verifier.card.min_fmr["2d-jb"]).match


@pytest.mark.parametrize("features", ["learnt", "plain"])
def test_a_recipe_chooses_the_features(folders, pretrained, tmp_path, features):
    small = {"pairs": 200, "sigmas": [1], "betas": [0.3]}
    recipe = read_recipe("bc", methods=["jb", "bc"], features=features, **small)
    manifest = build_bundle(recipe, folders / "target", [], pretrained, tmp_path / "out")
    assert ("lbp-encoder.onnx" in manifest.files) == (features == "learnt")
    verifier = Verifier.load(tmp_path / "out")
    for name, method in verifier.bundle.methods.items():
        assert ("patches" in method.needs) == (features == "learnt")
        options = {"method": name, "fmr": verifier.card.min_fmr[name], "explain": True}
        same, other = (verifier.verify(ONE, each, **options) for each in (TWO, STRANGER))
        assert same.score > other.score
        assert np.mean(same.heat_map.agreement) > np.mean(other.heat_map.agreement)


def test_the_cache_is_used_until_a_photo_changes(folders, extractor, tmp_path, monkeypatch):
    shutil.copytree(folders / "test", tmp_path / "people")
    dataset = read_people_folders(tmp_path / "people")
    first = extractor.extract(dataset, ["cells"]).descriptors["cells"]
    dataset.paths[0].write_bytes(dataset.paths[-1].read_bytes())
    monkeypatch.setattr("gaussianface.training.data.extraction.decode", None)
    again = extractor.extract(dataset, ["cells"]).descriptors["cells"]
    assert np.array_equal(again, first[[-1, *range(1, len(first))]])


def test_a_photo_without_a_face_counts_as_missed(extractor, tmp_path):
    for name, content in {"a/1": ONE, "a/2": TWO, "a/3": None, "b/1": ONE}.items():
        (path := tmp_path / f"{name}.jpg").parent.mkdir(exist_ok=True)
        path.write_bytes(content.read_bytes() if content else blank())
    dataset, method = read_people_folders(tmp_path), Bundle.load().methods["jb"]
    trials = run_trials(method, extractor.extract(dataset, method.needs), dataset)
    assert trials.miss_rate(0) == pytest.approx(2 / 3)
    assert accuracy(np.array([np.nan, np.nan, 1]), np.array([True, False, True])) == 1 / 3


def test_no_person_is_both_learnt_from_and_held_back():
    people = np.repeat(np.arange(60), [30, 25, *[3] * 28, *[1] * 30]).astype(str)
    faces = Faces("some", [Path()] * len(people), people, {})
    learnt, held_back = (set(part.people) for part in hold_back(faces, np.random.default_rng(0)))
    assert learnt.isdisjoint(held_back)
    assert learnt | held_back == set(people)
    assert {"0", "1"} <= learnt


def test_pairs_are_what_they_claim():
    rng = np.random.default_rng(0)
    people = rng.integers(12, size=50)
    everything = np.vstack([pairs.genuine_pairs(people), pairs.impostor_pairs(people, 9999, rng)])
    assert len(np.unique(np.sort(everything), axis=0)) == len(everything) == 50 * 49 / 2
    rows, same = pairs.balanced_pairs(people, 80, rng)
    assert np.array_equal(people[rows[:, 0]] == people[rows[:, 1]], same)
    assert same.mean() == 0.5


def test_cross_fitting_measures_nobody_with_a_metric_that_saw_them():
    people = np.random.default_rng(0).integers(30, size=200)
    domains = [
        Faces("some", [Path()] * 100, each.astype(str), {"who": each})
        for each in (people[:100], people[100:] + 30)
    ]
    everyone = np.concatenate([each.descriptors["who"] for each in domains])

    def fit(kept):
        return SimpleNamespace(seen=set(everyone[kept]), project=lambda who: who)

    parts = cross_fitted(domains, "who", fit, 400, np.random.default_rng(0))
    assert sorted(np.concatenate([part.templates for part in parts])) == sorted(everyone)
    for part in parts:
        assert part.metric.seen.isdisjoint(part.templates)
        assert len(part.metric.seen) > 35


def test_thresholds_hold_for_new_people_when_some_match_everybody():
    rng = np.random.default_rng(0)

    def impostors(count):
        people, sides = np.column_stack(np.triu_indices(count, 1)), rng.normal(0, 0.4, count)
        return sides[people].sum(1) + rng.normal(size=len(people)), people

    fresh, _ = impostors(1500)
    curves = [measure_thresholds(*impostors(120), rng) for _ in range(20)]
    rates = np.array([np.mean(fresh >= each.threshold(0.01)) for each in curves])
    assert np.mean(rates <= 0.01) >= 0.8
    assert np.median(rates) > 0.004
    assert min(each.min_fmr for each in curves) >= 10 / 7140
    measured = impostors(120)
    plain, careful = (measure_thresholds(*measured, np.random.default_rng(0), m) for m in (1, 2))
    assert careful.threshold(0.02) == plain.threshold(0.01)


def test_metrics_weigh_people_equally_and_notice_overconfidence():
    rng = np.random.default_rng(0)
    strangers = np.tile([0, 1], (20_000, 1))
    crowded = Trials(np.array([1, 1, 1, -1.0]), np.array([0, 0, 0, 1]), np.zeros(1), strangers[:1])
    assert crowded.miss_rate(0) == pytest.approx(0.5)
    scores = rng.normal(0, 1.5, 40_000)
    same = scores + rng.normal(size=40_000) > 0
    honest, boastful = (
        Trials(scale * scores[same], np.arange(same.sum()), scale * scores[~same], strangers)
        for scale in (1, 3)
    )
    assert honest.calibration_error() < 0.015 < 0.08 < boastful.calibration_error()
