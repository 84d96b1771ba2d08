"""Training the landmark network, which needs the `network` extra."""

import itertools

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface.imaging.decode import decode  # noqa: E402
from gaussianface.imaging.detected_face import DetectedFace  # noqa: E402
from gaussianface.imaging.landmark_network import SIDE, LandmarkNetwork  # noqa: E402
from photos import ONE, STRANGER  # noqa: E402
from research.networks import coverings  # noqa: E402
from research.networks.labels import Label  # noqa: E402
from research.networks.landmark_network import examples, training, views  # noqa: E402
from research.networks.landmark_network.network import Landmarker  # noqa: E402
from research.networks.learner import Learner  # noqa: E402
from research.networks.photo_sets import PhotoSet  # noqa: E402


@pytest.fixture(scope="module")
def finder(pretrained):
    return pretrained.extractor.pipeline.finder()


@pytest.fixture(scope="module")
def source(finder):
    labels = {path: [Label(finder.find(decode(path))[0].landmarks)] for path in (ONE, STRANGER)}
    wall = np.asarray(Image.open(STRANGER).crop((0, 0, 60, 60)).resize((160, 160)))
    place = np.array([(60, 60), (100, 60), (80, 80), (62, 100), (98, 100)], float)
    faces = examples.FaceSource([PhotoSet(labels, of_people=True)])
    return views.ViewSource(faces, [examples.Example(wall, place)], wall[None])


def test_a_views_labels_lie_on_its_face(source, finder):
    rng, errors = np.random.default_rng(0), []
    for view in (source.draw(rng) for _ in range(40)):
        enlarged = np.asarray(Image.fromarray(view.pixels).resize((2 * SIDE, 2 * SIDE)))
        if view.weights[0] and (found := finder.find_in_crop(enlarged)):
            errors.append(np.abs(found[0].landmarks.ravel() / 2 - view.wanted[:10]).mean())
    assert len(errors) > 12
    assert np.median(errors) < 1.5


def test_a_face_that_may_be_in_sunglasses_is_not_taught_as_uncovered(finder, tmp_path, monkeypatch):
    monkeypatch.setattr(coverings, "KINDS", [coverings.dark_glasses])
    pixels, rng = decode(STRANGER), np.random.default_rng(0)
    landmarks = finder.find(pixels)[0].landmarks
    drawn, hides = coverings.covered(pixels, landmarks, np.zeros_like(pixels), rng)
    Image.fromarray(drawn).save(path := tmp_path / "sunglasses.png")
    plain, dark = (
        examples.FaceSource([PhotoSet({each: [Label(landmarks)]}, of_people=True)]).draw(rng)
        for each in (STRANGER, path)
    )
    assert (hides, plain.covered, dark.covered) == (True, False, None)


def test_a_fresh_network_learns(source):
    torch.manual_seed(0)
    schedule = training.Schedule(hours=1e9, batch=16, rate=0.02)
    steps = training.learn(Learner(Landmarker()), source, schedule)
    errors = [each["of faces"] for each in itertools.islice(steps, 150)]
    assert np.mean(errors[-30:]) < 0.5 * np.mean(errors[:5])


def test_a_run_ends_in_a_network_whose_light_follows_the_exposure(source, finder, tmp_path):
    training.train_landmark_network(tmp_path, source, training.Schedule(hours=1e-7, batch=8))
    network, pixels = LandmarkNetwork((tmp_path / training.NETWORK).read_bytes()), decode(STRANGER)
    rough = DetectedFace(finder.find(pixels)[0].landmarks, 0)
    lit, dim = (network.refine(each, rough) for each in (pixels, pixels // 4 + 10))
    assert dim.light / lit.light == pytest.approx(0.25, rel=0.05)
    assert dim.landmarks == pytest.approx(lit.landmarks, abs=0.5)
