"""Training the landmark network, which needs the `network` extra."""

import itertools
import shutil

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface.imaging.decode import decode  # noqa: E402
from gaussianface.imaging.detected_face import DetectedFace  # noqa: E402
from gaussianface.imaging.landmark_network import SIDE, LandmarkNetwork  # noqa: E402
from photos import ONE, STRANGER  # noqa: E402
from research.networks.detector.labels import PhotoSet  # noqa: E402
from research.networks.landmark_network import examples, training, views  # noqa: E402
from research.networks.landmark_network.network import Landmarker  # noqa: E402
from research.networks.learner import Learner  # noqa: E402


@pytest.fixture(scope="module")
def finder(pretrained):
    return pretrained.extractor.pipeline.finder()


@pytest.fixture(scope="module")
def teacher(finder):
    def teach(pixels):
        found = np.array([face.landmarks for face in finder.find(pixels)]).reshape(-1, 5, 2)
        return found, np.ones(len(found))

    return teach


@pytest.fixture(scope="module")
def source(teacher):
    wall = np.asarray(Image.open(STRANGER).crop((0, 0, 60, 60)).resize((160, 160)))
    place = np.array([(60, 60), (100, 60), (80, 80), (62, 100), (98, 100)], float)
    faces = examples.FaceSource([PhotoSet([ONE, STRANGER], teacher, of_people=True)], {})
    return views.ViewSource(faces, [examples.Example(wall, place)], wall[None])


def test_a_views_labels_lie_on_its_face(source, finder):
    rng, errors = np.random.default_rng(0), []
    for view in (source.draw(rng) for _ in range(40)):
        enlarged = np.asarray(Image.fromarray(view.pixels).resize((2 * SIDE, 2 * SIDE)))
        if view.weights[0] and (found := finder.find_in_crop(enlarged)):
            errors.append(np.abs(found[0].landmarks.ravel() / 2 - view.wanted[:10]).mean())
    assert len(errors) > 12
    assert np.median(errors) < 1.5


def test_finer_labels_count_only_where_both_teachers_agree(teacher, finder, tmp_path):
    shutil.copy(STRANGER, path := tmp_path / "in-sunglasses.jpg")
    landmarks, photos = finder.find(decode(path))[0].landmarks, PhotoSet([path], teacher, True)
    near, far = (
        examples.FaceSource([photos], {path.resolve(): landmarks + shift}).draw(
            np.random.default_rng(0)
        )
        for shift in (1, 25)
    )
    assert (near.exact, far.exact, near.covered) == (True, False, True)
    assert near.landmarks == pytest.approx(far.landmarks, abs=3)


def test_a_fresh_network_learns(source):
    torch.manual_seed(0)
    schedule = training.Schedule(hours=1e9, batch=16, rate=0.02)
    steps = training.learn(Learner(Landmarker()), source, schedule)
    errors = [each["of faces"] for each in itertools.islice(steps, 50)]
    assert np.mean(errors[-10:]) < 0.5 * np.mean(errors[:5])


def test_a_run_ends_in_a_network_whose_light_follows_the_exposure(source, finder, tmp_path):
    training.train_landmark_network(tmp_path, source, training.Schedule(hours=1e-7, batch=8))
    network, pixels = LandmarkNetwork((tmp_path / training.NETWORK).read_bytes()), decode(STRANGER)
    rough = DetectedFace(finder.find(pixels)[0].landmarks, 0)
    lit, dim = (network.refine(each, rough) for each in (pixels, pixels // 4 + 10))
    assert dim.light / lit.light == pytest.approx(0.25, rel=0.05)
    assert dim.landmarks == pytest.approx(lit.landmarks, abs=0.5)
