"""Training the detector, which needs the `network` extra."""

import itertools

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface.imaging import geometry  # noqa: E402
from gaussianface.imaging.decode import decode  # noqa: E402
from gaussianface.imaging.detected_face import DetectedFace  # noqa: E402
from gaussianface.imaging.detector_network import DetectorNetwork  # noqa: E402
from gaussianface.imaging.landmarks import VIEW, VIEW_CENTRE  # noqa: E402
from gaussianface.legacy.dlib_finder.scanning_finder import ScanningFinder  # noqa: E402
from gaussianface.models.onnx_session import open_session, run_on  # noqa: E402
from gaussianface.training.pretrained import shipped_predictor  # noqa: E402
from photos import ONE, ROOT, STRANGER  # noqa: E402
from research.networks.detector import pages, scenes, training  # noqa: E402
from research.networks.detector.network import Detector  # noqa: E402
from research.networks.labels import Label  # noqa: E402
from research.networks.learner import Learner  # noqa: E402
from research.networks.photo_sets import LabelledPhoto, PhotoSet  # noqa: E402
from research.networks.runs import export  # noqa: E402


@pytest.fixture(scope="module")
def finder():
    return ScanningFinder(shipped_predictor())


@pytest.fixture(scope="module")
def source(finder, tmp_path_factory):
    labels = {path: [Label(finder.find(decode(path))[0].landmarks)] for path in (ONE, STRANGER)}
    wall = tmp_path_factory.mktemp("backgrounds") / "wall.png"
    Image.open(STRANGER).crop((0, 0, 60, 60)).resize((200, 200)).save(wall)
    return scenes.SceneSource(
        [PhotoSet(labels, of_people=True)],
        PhotoSet({wall: []}, of_people=False),
        [pages.page(np.random.default_rng(0))],
    )


def test_a_scenes_labels_lie_on_its_faces_at_every_turn(source, finder):
    rng, errors = np.random.default_rng(0), []
    for scene in (source.scene(rng) for _ in range(25)):
        for face in (DetectedFace(landmarks, 0) for landmarks in scene.faces):
            view = VIEW.cut(scene.pixels, face.landmarks)
            if face.side > 50 and (found := finder.find(view)):
                errors.append(np.abs(found[0].landmarks - VIEW.landmarks).mean())
    assert len(errors) > 8
    assert np.median(errors) < 4


def test_cells_near_a_face_are_taught_its_place_size_and_roll():
    def face(side, degrees, *centre):
        matrix = geometry.similarity_matrix(side / 96, degrees, VIEW_CENTRE, np.array(centre))
        return geometry.transform(matrix, VIEW.landmarks)

    faces = np.array([face(96, 90, 68, 48), face(15, 0, 160, 16), face(8, 0, 160, 48)])
    scene = LabelledPhoto(np.zeros((128, 192, 3)), faces, face(40, 0, 160, 96)[None])
    targets = training.cell_targets(scene)
    assert targets[3, 4] == pytest.approx([training.FACE, 0.25, 0, np.log(2), 0, 1], abs=1e-5)
    # Beside a face, and on a doubtful one.
    assert {targets[cell][0] for cell in [(3, 2), (6, 10)]} == {training.IGNORED}
    # On a face that is rather too small, on a tiny one, and far from any.
    assert [targets[cell][0] for cell in [(1, 10), (3, 10), (7, 0)]] == pytest.approx([0.5, 0, 0])


def test_a_fresh_network_learns(source):
    torch.manual_seed(0)
    steps = training.learn(
        Learner(Detector()), source, training.Schedule(hours=1e9, batch=4, rate=0.02)
    )
    losses = [sum(errors.values()) for errors in itertools.islice(steps, 60)]
    assert np.mean(losses[-10:]) < 0.8 * np.mean(losses[:10])


def test_a_run_ends_in_a_network_for_pictures_of_any_size(source, tmp_path):
    training.train_detector(tmp_path, source, training.Schedule(hours=1e-7, batch=2))
    session = open_session((tmp_path / training.NETWORK).read_bytes())
    (cells,) = run_on(session, np.zeros((100, 250, 3), np.uint8))
    assert cells.shape == (1, 6, 7, 16)


@pytest.fixture(scope="module")
def kept():
    Learner(network := Detector()).load_weights(ROOT / "research/weights/detector.npz")
    return DetectorNetwork(export(network, scenes.SIDE, ["cells"], any_size=True))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("side", [140, 700, 1500])
def test_the_kept_weights_place_a_face_at_any_turn_and_size(kept, finder, turns, side):
    pixels = np.rot90(Image.open(STRANGER).resize((side, side * 15 // 14)), turns).copy()
    found, expected = kept.candidates(pixels, 0.5)[0], finder.find(pixels)[0]
    assert (
        np.linalg.norm(found.landmarks - expected.landmarks, axis=1).mean() < 0.15 * expected.side
    )
