"""Training the encoding of LBP patches, which needs the `network` extra."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gaussianface.features.lbp_encoder import LbpEncoder  # noqa: E402
from photos import ONE, ROOT, STRANGER, TWO  # noqa: E402
from research.networks.descriptor.network import Descriptor  # noqa: E402
from research.networks.descriptor.teacher import Targets  # noqa: E402
from research.networks.lbp_encoder import examples, training, views  # noqa: E402
from research.networks.learner import Learner  # noqa: E402


@torch.no_grad()
def teacher(network, crops):
    """Our own descriptor stands in, since it copies each of the teacher's maps."""
    maps = network.maps(torch.from_numpy(crops).permute(0, 3, 1, 2).float())
    return Targets(torch.nn.functional.normalize(network.embed(maps[-1])), maps)


def test_a_short_run_moves_towards_the_teacher_and_exports(verifier, tmp_path):
    (learner := Learner(Descriptor())).load_weights(ROOT / "research/weights/descriptor.npz")
    labels = {
        path.resolve(): np.array([*verifier.detect(path)[0].landmarks.model_dump().values()])
        for path in (ONE, TWO, STRANGER)
    }
    backgrounds = np.random.default_rng(0).integers(256, size=(2, 224, 224, 3), dtype=np.uint8)
    source = views.FaceSource([*labels], labels, backgrounds)
    made = examples.Examples.cached(
        tmp_path / "examples.pt", source, lambda x: teacher(learner.network.eval(), x), faces=16
    )
    torch.manual_seed(0)
    student = Learner(training.Encoder())
    steps = training.steps(student, made, training.Schedule(hours=1e9, batch=8, rate=0.02))
    cosines = [next(steps)["cosine to the teacher"] for _ in range(30)]
    assert np.mean(cosines[-5:]) > np.mean(cosines[:5]) + 0.3

    encoder, rng = LbpEncoder(training.export(student.network, made.pca)), np.random.default_rng(1)
    crop = source.copy(source.face(0, rng), rng)
    plain, mirrored = (encoder.patches(each) for each in (crop, np.fliplr(crop)))
    assert plain.shape == (30, 256)
    assert plain.sum(0) @ mirrored.sum(0) == pytest.approx(1, abs=1e-4)
