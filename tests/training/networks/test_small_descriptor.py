"""Training the network, which needs the `network` extra."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gaussianface.arrays import unit_length  # noqa: E402
from gaussianface.features.network import Network  # noqa: E402
from gaussianface.training.data.datasets import read_people_folders  # noqa: E402
from gaussianface.training.data.unlabelled import gather_crops  # noqa: E402
from gaussianface.training.networks.small_descriptor import distillation, network  # noqa: E402
from photos import ROOT  # noqa: E402

WEIGHTS = ROOT / "tests/data/small_descriptor.weights.onnx"
SHORT = distillation.Schedule(rounds=2, views=16, passes=2, batch=8)


@pytest.fixture(scope="module")
def crops(folders, pretrained):
    return gather_crops([read_people_folders(folders / "test")], pretrained.extractor)


@pytest.fixture(scope="module")
def teacher():
    """The kept weights stand in for the outside teacher."""
    network.restore(shipped := network.Student().eval(), WEIGHTS.read_bytes())

    @torch.no_grad()
    def teach(views):
        maps = shipped.maps(torch.from_numpy(views).permute(0, 3, 1, 2).float())
        return [shipped.head(maps[2]), maps[1].repeat(1, 2, 1, 1), maps[2][:, :128]]

    return teach


def test_the_released_network_is_the_kept_weights_quantised(crops, teacher, release):
    exact, shipped = Network(WEIGHTS.read_bytes()), release.bundle.pipeline.network
    for crop in crops[::5]:
        restored = unit_length(teacher(np.stack([crop, crop[:, ::-1]]))[0].sum(0).numpy())
        assert exact.embed(crop) @ restored > 0.9999
        assert shipped.embed(crop) @ restored > 0.99


def test_an_interrupted_run_ends_where_a_whole_one_does(crops, teacher, tmp_path):
    lessons = []

    def failing(views):
        if lessons:
            raise KeyboardInterrupt
        lessons.append(views)
        return teacher(views)

    distillation.distil(crops, teacher, SHORT, tmp_path / "whole.onnx")
    with pytest.raises(KeyboardInterrupt):
        distillation.distil(crops, failing, SHORT, tmp_path / "parts.onnx")
    lessons.clear()
    distillation.distil(crops, failing, SHORT, tmp_path / "parts.onnx")
    whole, parts = ((tmp_path / f"{name}.onnx").read_bytes() for name in ("whole", "parts"))
    assert whole == parts
    assert Network(whole).embed(crops[0]).shape == (128,)


def test_the_student_moves_towards_the_teacher(crops, teacher):
    learner, views = distillation.Learner(distillation.Schedule(rounds=1)), crops[::4][:8]
    cosines = [learner.learn(views, teacher(views), step) for step in range(50, 58)]
    assert cosines[-1] > cosines[0] + 0.4
