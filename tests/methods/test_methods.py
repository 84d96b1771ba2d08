import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.special import logit, ndtr, softmax
from scipy.stats import norm

from gaussianface import GaussianFaceError
from gaussianface.methods.patch_metric import joint_similarity
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.measure.scoring import templates_of
from photos import ONE, STRANGER, TWO, two_people

METHODS = Bundle.load().manifest.methods
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load()


@pytest.fixture(scope="module")
def faces(bundle, folders, pretrained):
    needs = {need for method in bundle.methods.values() for need in method.needs} | {"quadrants"}
    return pretrained.extractor.extract(read_people_folders(folders / "test"), needs)


@every_method
def test_one_person_matches_and_a_stranger_does_not(verifier, method):
    same, other = (verifier.verify(ONE, photo, method=method) for photo in (TWO, STRANGER))
    assert (same.decision, other.decision) == ("match", "no_match")
    assert same
    assert not other
    for verdict in (same, other):
        assert verdict.probability == pytest.approx(ndtr(verdict.score))
        assert verdict.variance > 0
        assert verdict.method == method


@every_method
def test_swapping_the_photos_changes_nothing(verifier, method):
    forth, back = (verifier.verify(*pair, method=method) for pair in [(ONE, TWO), (TWO, ONE)])
    assert (forth.score, forth.variance, forth.faces.a) == (back.score, back.variance, back.faces.b)


@every_method
def test_a_method_is_symmetric_by_itself(bundle, faces, method):
    """The verifier sorts its two templates, which would hide this."""
    a = templates_of(bundle.methods[method], faces)
    for b in (np.roll(a, 1, axis=0), np.roll(a, len(a) // 2, axis=0)):  # Mostly genuine; strangers.
        forth, back = bundle.methods[method].compare(a, b), bundle.methods[method].compare(b, a)
        assert_allclose(forth.mean, back.mean, atol=1e-3)
        assert_allclose(forth.variance, back.variance, rtol=1e-3)


@every_method
def test_one_photo_sent_twice_matches_at_the_strictest_rate(bundle, faces, method):
    templates = templates_of(bundle.methods[method], faces)
    calibration = bundle.curves[method]
    scores = bundle.methods[method].compare(templates, templates).score
    assert scores.min() > calibration.threshold(calibration.min_fmr)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "fused"])
def test_more_alike_never_scores_lower(bundle, faces, method):
    """Turn a stranger's template towards the reference, keeping the templates' lengths."""
    templates = templates_of(bundle.methods[method], faces)
    reference, stranger = templates[:12], templates[-12:]
    scores = []
    for angle in np.linspace(np.pi / 2, 0.3, 10, dtype=np.float32):
        blend = (np.cos(angle) * reference + np.sin(angle) * stranger).astype(np.float32)
        scores.append(bundle.methods[method].compare(reference, blend).score)
    assert np.diff(scores, axis=0).min() > 0


@every_method
def test_stricter_rates_have_higher_thresholds(bundle, method):
    calibration = bundle.curves[method]
    thresholds = [calibration.threshold(rate) for rate in (0.9, 0.01, 1e-3, 1.2e-4, 1e-4)]
    assert thresholds[0] == max(0, calibration.thresholds[-1])  # Never below even odds.
    assert thresholds[0] <= thresholds[1] < thresholds[2] < thresholds[3] == thresholds[4]


def test_between_even_odds_and_the_threshold_is_uncertain(verifier):
    one, other = (Image.fromarray(verifier.align(photo)) for photo in (ONE, STRANGER))
    blends = [np.asarray(Image.blend(other, one, share)) for share in np.linspace(0, 1, 16)]
    verdicts = [verifier.verify(TWO, blend, fmr=1e-4) for blend in blends]
    assert {verdict.decision for verdict in verdicts} == {"no_match", "uncertain", "match"}
    for verdict in verdicts:
        assert (verdict.decision == "uncertain") == (0 <= verdict.score < verdict.threshold)
        assert verdict.match == (verdict.decision == "match")


def test_a_bystander_is_not_compared(verifier):
    largest = verifier.verify(ONE, two_people())
    assert not largest.match
    assert "multiple_faces" in largest.warnings
    assert verifier.verify(ONE, two_people(), faces="central").match


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"faces": "single"}, "multiple_faces", "image_b"),
        ({"faces": "best"}, "invalid_request", "faces"),
        ({"method": ""}, "invalid_request", "method"),
        ({"fmr": float("nan")}, "invalid_request", "fmr"),
        ({"fmr": 1e-9}, "fmr_unsupported", "fmr"),
    ],
)
def test_errors_name_their_cause(verifier, options, code, field):
    with pytest.raises(GaussianFaceError) as caught:
        verifier.verify(ONE, two_people(), **options)
    assert (caught.value.code, caught.value.field) == (code, field)


def test_format_1s_joint_vectors_keep_each_patchs_similarity(release, faces):
    metric = release.bundle.methods["fe"].metric
    a, b = np.split(metric.project(faces.descriptors["quadrants"][:8]), 2)
    for order in np.moveaxis(metric.joint_vectors(a, b), 2, 0):
        assert_allclose(joint_similarity(order), metric.similarities(a, b), atol=1e-3)


def test_the_four_statistics_equal_their_definitions(release, faces):
    fe = release.bundle.methods["fe"]
    book = fe.extractor.codebook
    joint = fe.metric.joint_vectors(
        *np.split(fe.metric.project(faces.descriptors["quadrants"][:2]), 2)
    )
    expected = 0
    for point in joint[0, :5].reshape(10, -1):  # The top band, in both orders.
        densities = norm.logpdf(point, book.centres, book.spreads).sum(1)
        shares, own = (
            softmax(densities + np.log(book.weights)),
            book.classifier.predict(point[None]),
        )
        standard = (point - book.centres) / book.spreads
        odds = logit(ndtr(own.score)) - logit(book.probabilities)
        statistics = np.column_stack([standard, standard**2, odds, own.variance / book.variances])
        expected += (shares * book.weights)[:, None] * statistics
    assert len(book.centres) > 1
    assert_allclose(book.features(joint)[0, 0], expected, rtol=2e-3, atol=2e-3)
