"""Templates of the networks that formats 2 and 3 shipped, converted for the present ones."""

import numpy as np
import pytest

from calls import verify
from gaussianface.methods.base import compare_pairs
from gaussianface.models.conversion import conversion
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.pairs import genuine_pairs, impostor_pairs
from gaussianface.training.measure.scoring import templates_of
from servers import bearer, run, serving


@pytest.fixture(scope="module")
def convert(third_release, verifier):
    return conversion(third_release.bundle.manifest.networks, verifier.bundle.manifest.networks)


def test_moved_references_match_their_owners_alone(
    convert, third_release, verifier, folders, cache
):
    shipped, photos = verifier.bundle, read_people_folders(folders / "test")
    fused, threshold = shipped.methods["fused"], shipped.curves["fused"].threshold(1e-3)
    old, new = (
        Extractor(each.pipeline, cache).extract(photos, fused.needs)
        for each in (third_release.bundle, shipped)
    )
    assert old.paths == new.paths
    people = new.person_numbers
    strangers = impostor_pairs(people, 9999, np.random.default_rng(0))

    def matched(references, pairs):
        templates = np.vstack([references, templates_of(fused, new)])
        scores = compare_pairs(fused, templates, pairs + np.array([0, len(new)])).score
        return np.mean(scores >= threshold)

    moved = np.array([*map(convert, templates_of(fused, old))])
    assert matched(moved, genuine_pairs(people)) >= 0.99
    assert matched(moved, strangers) <= 2e-3
    assert matched(templates_of(fused, old), genuine_pairs(people)) < 0.5  # So the map did it.


def test_no_other_networks_are_converted(release, third_release, verifier):
    first, third = release.bundle.manifest.networks, third_release.bundle.manifest.networks
    today = verifier.bundle.manifest.networks
    assert conversion(first, today) is None
    assert conversion(today, third) is None
    assert conversion(third | {"detector.onnx": "another"}, today) is None


def test_a_template_that_was_cut_short_stays_as_it_is(convert):
    assert np.array_equal(convert(cut := np.ones(100, np.float32)), cut)


@pytest.mark.parametrize("named", [False, True])
def test_a_calibration_moves_with_the_subjects(named, third_release, verifier, tmp_path):
    """A copy of the shipped bundle stands for one that a user trained on its networks."""
    keys = third_release.expected["admin_key"]
    model = verifier.bundle.folder if named else "default"
    with (
        third_release.database("calibrated", "sqlite", tmp_path) as url,
        serving(tmp_path, database_url=url, api_keys=keys, model=model) as server,
    ):
        server.headers.update(bearer(keys))
        reply = verify(server, "1042", third_release.photo("two.jpg")).json()
    assert reply["match"]
    assert reply["model"].startswith(f"{verifier.card.id}+calibrated")


def threshold_of(release, folder, collection="default", **settings):
    """That of subject 1042 at a rate where the frozen calibrations differ from their bundles."""
    with serving(folder, api_keys="chief", **settings) as server:
        server.headers.update(bearer("chief"))
        reply = verify(
            server, "1042", release.photo("two.jpg"), fmr=1e-6, collection=collection
        ).json()
    return reply["threshold"] - reply["site_margin"], reply["model"]


def test_an_earlier_calibrated_folder_applies_to_subjects_that_have_moved(second_release, tmp_path):
    with second_release.database("plain", "sqlite", tmp_path) as url:
        plain, _ = threshold_of(second_release, tmp_path, database_url=url)
        folder = second_release.folder / "calibrated"
        raised, _ = threshold_of(second_release, tmp_path, database_url=url, model=folder)
    assert raised > plain + 0.5


def test_an_imported_collection_keeps_its_own_calibration(second_release, third_release, tmp_path):
    with third_release.database("calibrated", "sqlite", tmp_path) as url:
        export = second_release.folder / "calibrated.export"
        imported = run("import", export, "--as", "beta", database_url=url, data_dir=tmp_path / "x")
        assert imported.returncode == 0, imported.stderr
        _, model = threshold_of(second_release, tmp_path, "beta", database_url=url)
    assert model == second_release.expected["calibrated_card"]["id"]
