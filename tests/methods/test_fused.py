from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gaussianface.arrays import unit_length
from gaussianface.methods.base import compare_pairs
from gaussianface.methods.cohort import LOOK_ALIKES
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.pairs import impostor_pairs
from gaussianface.training.measure.scoring import templates_of


@pytest.fixture(scope="module")
def fused():
    return Bundle.load().methods["fused"]


@pytest.fixture(scope="module")
def dataset(folders):
    return read_people_folders(folders / "test")


@pytest.fixture(scope="module")
def faces(dataset, pretrained, fused):
    return pretrained.extractor.extract(dataset, fused.needs)


def test_the_score_is_the_manuals_formula(fused, faces):
    allowance, cohort = fused.allowance, fused.cohort
    templates = templates_of(fused, faces)[[0, -1]]
    templates[:, :-1] += 0.4 * unit_length(
        cohort.shifts[:, 0]
    )  # Both from one camera, and both damaged.
    templates[:, -1] = 0.9, 0.8
    keep = np.eye(len(cohort.centre)) - cohort.warps @ cohort.warps.T
    (a, b), others = (
        unit_length((each - cohort.centre) @ keep)
        for each in (templates[:, :-1], cohort.embeddings)
    )
    c = np.sort([others @ a, others @ b])[:, -LOOK_ALIKES:].mean(1)
    shift = ((templates[:, :-1] - cohort.centre) @ cohort.shifts).min(0).max()
    assert shift > allowance.usual_shift
    s = a @ b - allowance.cohort_weight * c.mean()
    s -= allowance.shift_weight * (shift - allowance.usual_shift)
    s -= allowance.damage_weight * (np.sqrt(1 - 0.9**2) - allowance.usual_damage)
    expected = fused.classifier.predict(np.array([[s]]))
    assert_allclose(fused.compare(*templates[:, None]).mean, expected.mean, atol=1e-3)


def test_a_face_with_many_look_alikes_must_score_higher(fused, faces):
    templates, usual = templates_of(fused, faces)[:2], fused.cohort
    directions = unit_length(np.random.default_rng(0).normal(size=(50, len(usual.centre))))
    alike = unit_length(templates[0, :-1] + 0.7 * directions)
    cohort = replace(usual, embeddings=np.vstack([usual.embeddings, alike]))
    crowded = replace(fused, allowance=replace(fused.allowance, cohort=cohort))
    before, after = (each.compare(*templates[:, None]).score for each in (fused, crowded))
    assert after < before - 1


def test_more_alike_never_scores_lower(fused, faces):
    reference, stranger = (faces.take(rows) for rows in np.split(np.r_[:12, -12:0], 2))
    start, end = (each.descriptors["embedding"] for each in (stranger, reference))
    templates, scores = fused.templates(reference.descriptors), []
    for share in np.linspace(0, 0.8, 9):
        blend = {**stranger.descriptors, "embedding": unit_length(start + share * (end - start))}
        scores.append(fused.compare(templates, fused.templates(blend)).score)
    assert np.diff(scores, axis=0).min() > 0


@pytest.mark.parametrize("kind", ["blurred", "dark", "tiny"])
def test_poor_photos_raise_the_variance(fused, faces, dataset, pretrained, kind):
    poor = pretrained.extractor.extract(dataset, fused.needs, kind)
    pairs = impostor_pairs(poor.person_numbers, 9999, np.random.default_rng(0))
    before, after = (
        compare_pairs(fused, templates_of(fused, each), pairs).variance
        for each in (faces.take(faces.rows_of(poor.paths)), poor)
    )
    assert np.mean(after > before) >= 0.8
