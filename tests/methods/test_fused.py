import numpy as np
import pytest
from numpy.testing import assert_allclose

from gaussianface.arrays import unit_length
from gaussianface.methods.base import compare_pairs
from gaussianface.methods.embedding_metric import LOOK_ALIKES, Cohort, NormalisedMetric
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.pairs import impostor_pairs
from gaussianface.training.fit.fused import with_source_faces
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


def test_templates_give_the_normalised_metric_as_it_is_defined(fused, faces):
    metric, embeddings = fused.similarity.metric, faces.descriptors["embedding"][[0, -1]]
    vectors, cohort = metric.vectors(embeddings), metric.vectors(fused.similarity.cohort.embeddings)
    against = [metric.parts(np.tile(v, (len(cohort), 1)), cohort) @ metric.weights for v in vectors]
    expected = metric.parts(*vectors[:, None]) @ metric.weights
    expected -= np.sort(against)[:, -LOOK_ALIKES:].mean()
    found = fused.similarity(*fused.similarity.templates(embeddings)[:, None])
    assert_allclose(found, expected, atol=1e-3)


def test_a_face_with_many_look_alikes_must_score_higher(fused, faces):
    embeddings, usual = faces.descriptors["embedding"][:2], fused.similarity
    directions = unit_length(np.random.default_rng(0).normal(size=(50, embeddings.shape[1])))
    alike = unit_length(embeddings[0] + 0.7 * directions)
    crowded = NormalisedMetric(usual.metric, Cohort(np.vstack([usual.cohort.embeddings, alike])))
    before, after = (each(*each.templates(embeddings)[:, None]) for each in (usual, crowded))
    assert after < before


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


def test_a_source_in_the_cohort_lowers_the_scores_of_other_strangers_like_it(
    fused, pretrained, folders
):
    source = pretrained.extractor.extract(
        read_people_folders(folders / "target"), fused.needs, "dark"
    )
    strangers = pretrained.extractor.extract(
        read_people_folders(folders / "test"), fused.needs, "dark"
    )
    narrow, rng = Cohort(fused.similarity.cohort.embeddings[:500]), np.random.default_rng(0)
    pairs = impostor_pairs(strangers.person_numbers, 999, rng)

    def mean_score(cohort):
        metric = NormalisedMetric(fused.similarity.metric, cohort)
        return metric(*metric.templates(strangers.descriptors["embedding"])[pairs.T]).mean()

    assert mean_score(with_source_faces(narrow, [source], rng)) < mean_score(narrow)
