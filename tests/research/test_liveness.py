"""Training the liveness network, which needs the `network` extra."""

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")

from gaussianface.liveness.model import LivenessModel  # noqa: E402
from gaussianface.training.data.datasets import Dataset, read_people_folders  # noqa: E402
from photos import ONE, STRANGER  # noqa: E402
from research.networks.learner import Learner  # noqa: E402
from research.networks.liveness import distillation, threshold, views  # noqa: E402
from research.networks.liveness.network import LivenessNetwork  # noqa: E402
from research.networks.liveness.teacher import Targets  # noqa: E402


@pytest.fixture(scope="module")
def source(folders, pretrained):
    def locate(pixels):
        return next((face.landmarks for face in finder.find(pixels)), None)

    finder = pretrained.extractor.pipeline.finder()
    wall = np.asarray(Image.open(STRANGER).crop((0, 0, 60, 60)).resize((224, 224)))[None]
    return views.ViewSource([read_people_folders(folders / "source")], [], wall, locate)


def test_simulated_attacks_are_taught_as_attacks_and_other_views_as_live(source, monkeypatch):
    monkeypatch.setattr("research.networks.liveness.attacks.GREY_CAMERA_SHARE", 0)
    rng = np.random.default_rng(0)
    drawn = [source.draw(rng) for _ in range(200)]
    assert {(each.pixels.shape, each.pixels.dtype.name) for each in drawn} == {
        ((128, 128, 3), "uint8")
    }
    # The portraits are grey, so only the camera has touched a view that has no colour.
    colourless = {each.bounds for each in drawn if not np.ptp(each.pixels, axis=2).any()}
    assert views.LIVE in colourless <= {views.LIVE, views.POORLY_SEEN_LIVE}
    assert 0.3 < np.mean([each.bounds[1] < views.LIVE[0] for each in drawn]) < 0.55


def test_a_run_resumes_and_ends_in_a_model_that_the_service_loads(
    source, folders, tmp_path, monkeypatch
):
    monkeypatch.setattr(distillation, "QUANTISING_VIEWS", 32)
    network = LivenessNetwork()

    @torch.no_grad()
    def teacher(batch):
        maps = network.maps(torch.from_numpy(batch).permute(0, 3, 1, 2).float())
        return Targets(network.logits(maps[-1]), maps)

    learner, seconds = Learner(LivenessNetwork()), 0
    for steps in (1, 2):
        schedule = distillation.Schedule(hours=(seconds + 1e-3) / 3600, batch=4)
        onnx = distillation.train_liveness(tmp_path, teacher, source, schedule)
        learner.load_weights(tmp_path / "liveness.npz")
        seconds = learner.progress.seconds
        assert learner.progress.steps == steps

    held_back = read_people_folders(folders / "target")
    threshold.save_with_threshold(onnx, [held_back], tmp_path / "model")
    model, crop = (
        LivenessModel.load(tmp_path / "model"),
        source.draw(np.random.default_rng(0)).pixels,
    )
    exact = learner.network.eval()(torch.from_numpy(crop).permute(2, 0, 1)[None].float())
    assert model.score_crop(crop) == pytest.approx(exact.sigmoid().item(), abs=0.02)


def test_the_liveness_network_draws_around_an_unreadable_photo(tmp_path, capsys):
    (broken := tmp_path / "broken.jpg").write_bytes(ONE.read_bytes()[:900])
    landmarks = np.array([[24.0, 50], [64, 48], [45, 64], [27, 86], [67, 83]])
    live = Dataset(broken.parent, "live", [ONE, broken], ["a", "b"])
    source = views.ViewSource([live], [], np.zeros((1, 224, 224, 3), np.uint8), lambda _: landmarks)
    rng = np.random.default_rng(0)
    assert {source.draw(rng).pixels.shape for _ in range(20)} == {(128, 128, 3)}
    assert capsys.readouterr().err.count("Skipped") == 1
