"""The shipped bundle among ORL's strangers, all taken by one camera that training did not meet."""

from dataclasses import replace

import numpy as np
import pytest

from gaussianface.methods.base import compare_pairs
from gaussianface.methods.local_metrics import KINDS
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.pairs import genuine_pairs, impostor_pairs
from gaussianface.training.measure.scoring import templates_of

CAMERAS = {"studio": None, "slanted": 117, "glasses": 901, "near lamp": 902, "streamed": 903}
CAMERAS |= {"squeezed": "portrait squeezed", "fisheye": "portrait barrel"}


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load()


@pytest.fixture(scope="module")
def seen_by(bundle, folders, pretrained):
    needs = {need for method in bundle.methods.values() for need in method.needs}
    some = read_people_folders(folders / "target")
    return lambda camera: pretrained.extractor.extract(some, needs, CAMERAS[camera])


def scores(method, faces, pairs):
    return compare_pairs(method, templates_of(method, faces), pairs).score


def strangers(faces):
    return impostor_pairs(faces.person_numbers, 9999, np.random.default_rng(0))


@pytest.mark.parametrize("camera", CAMERAS)
def test_every_method_holds_its_rate(bundle, seen_by, camera):
    faces = seen_by(camera)
    for name, method in bundle.methods.items():
        matched = scores(method, faces, strangers(faces)) >= bundle.curves[name].threshold(1e-3)
        assert matched.mean() <= 3e-3, name


@pytest.mark.parametrize("camera", ["studio", "slanted", "glasses"])
def test_owners_match_another_photo_from_the_studio(bundle, seen_by, camera):
    fused, probes, references = bundle.methods["fused"], seen_by(camera), seen_by("studio")
    first, second = genuine_pairs(probes.person_numbers).T
    clean = templates_of(fused, references)[references.rows_of(probes.paths)]
    owners = fused.compare(templates_of(fused, probes)[first], clean[second]).score
    assert np.mean(owners >= bundle.curves["fused"].threshold(1e-3)) >= 0.8


def test_a_lens_is_noticed_though_the_information_stays_high(bundle, seen_by):
    fused, faces = bundle.methods["fused"], seen_by("fisheye")
    assert np.median(faces.descriptors["information"]) > 0.85
    unshifted = replace(fused, allowance=replace(fused.allowance, shift_weight=0))
    noticing, blind = (scores(x, faces, strangers(faces)) for x in (fused, unshifted))
    assert np.median(blind - noticing) > 0.5


@pytest.mark.parametrize("camera", ["slanted", "glasses"])
def test_a_camera_that_training_simulated_costs_information(seen_by, camera):
    seen, clean = (np.median(seen_by(x).descriptors["information"]) for x in (camera, "studio"))
    assert seen < clean - 0.05


def test_every_method_matches_owners_within_one_studio(bundle, folders, pretrained):
    needs = {need for method in bundle.methods.values() for need in method.needs}
    faces = pretrained.extractor.extract(read_people_folders(folders / "test"), needs)
    for name, method in bundle.methods.items():
        owners = scores(method, faces, genuine_pairs(faces.person_numbers))
        assert np.mean(owners >= bundle.curves[name].threshold(1e-3)) >= 0.9, name


@pytest.mark.parametrize("name", ["bc", "fe", "fe-bc", "fe-bc-net"])
def test_strangers_in_the_same_pose_and_light_are_no_copies(bundle, seen_by, name):
    method = bundle.methods[name]
    first, second = templates_of(method, seen_by("studio"))[[0, -1]]
    for template in (first, second):
        template[: method.shape.prod()].reshape(method.shape)[:, -KINDS:] = 6  # Extreme in each.
    threshold = bundle.curves[name].threshold(1e-7)
    alike, itself = (method.compare(first[None], x[None]).score for x in (second, first))
    assert alike < threshold < itself
