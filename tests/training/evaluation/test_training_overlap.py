from dataclasses import replace

import pytest

from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.replies import model_card
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.fingerprints import fingerprints_of
from gaussianface.training.evaluation.training_overlap import overlap_warnings


@pytest.fixture(scope="module")
def released(release):
    """A bundle without fingerprints."""
    return Bundle.load(release.folder / "shipped")


@pytest.fixture(scope="module")
def faces(released, folders, cache):
    people = read_people_folders(folders / "test")
    return Extractor(released.pipeline, cache).extract(people, ["embedding"])


def with_manifest(bundle, **changes):
    return replace(bundle, manifest=bundle.manifest.model_copy(update=changes))


def test_a_bundle_without_fingerprints_gets_no_warning(released, faces):
    assert overlap_warnings(released, faces) == []


def test_fingerprints_count_the_shared_photos(released, faces):
    bundle = with_manifest(released, training_fingerprints=fingerprints_of(faces.paths[:3]))
    (warning,) = overlap_warnings(bundle, faces)
    assert f"trained on 3 of these {len(faces)} photos" in warning
    assert overlap_warnings(bundle, faces.take(range(3, len(faces)))) == []


def test_fingerprints_change_no_id_and_stay_out_of_the_card(released, faces):
    bundle = with_manifest(released, training_fingerprints=fingerprints_of(faces.paths))
    assert model_card(bundle, None) == model_card(released, None)
