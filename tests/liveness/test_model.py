"""Recipes for other makers' networks, and the crop that they read."""

import json

import numpy as np
import pytest

from gaussianface import GaussianFaceError, Verifier
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.landmarks import VIEW
from gaussianface.liveness.crop import cut_surroundings
from gaussianface.liveness.model import LivenessModel
from gaussianface.models.bundle import Bundle
from photos import STRANGER, TWO
from tinted_prints import RECIPE, linear_network, model_folder, printed

CROP = np.full((32, 32, 3), (200, 100, 50), np.uint8)
FIRST_CHANNEL = [[0.001, 0, 0]], [0]


@pytest.mark.parametrize(
    ("network", "recipe", "score"),
    [
        (FIRST_CHANNEL, {"output": "probabilities", "live_class": 1}, 0.2),
        (FIRST_CHANNEL, {"output": "probabilities", "channels": "bgr"}, 0.95),
        (([[1, 0, 0]], [0]), {"mean": [190, 0, 0], "deviation": 10, "live_class": 1}, 0.7311),
        ((np.zeros((3, 3)), np.log([1, 2, 5])), {"live_class": 1}, 0.25),
    ],
)
def test_a_recipe_feeds_and_reads_any_network(tmp_path, network, recipe, score):
    model = LivenessModel.load(model_folder(tmp_path, linear_network(*network), **recipe))
    assert model.score_crop(CROP) == pytest.approx(score, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"treshold": 0.9}, "treshold"),
        ({"threshold": 0}, "threshold"),
        ({"side": 64}, "tint.onnx fails"),
        ({"live_class": 2}, "only 2 classes"),
        ({"output": "probabilities"}, "not probabilities"),
        ({"network": b"not a network"}, "tint.onnx fails"),
        ({"network": linear_network(np.zeros((2, 3)), [np.nan, 0])}, "not logits"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_faulty_model_is_refused_with_its_cause(tmp_path, changes, cause):
    with pytest.raises(GaussianFaceError, match=cause):
        LivenessModel.load(model_folder(tmp_path, **changes))


def test_a_recipe_as_windows_editors_save_it(tmp_path):
    recipe = model_folder(tmp_path) / "liveness.json"
    recipe.write_text(json.dumps(RECIPE, indent=2), "utf-8-sig", newline="\r\n")
    assert LivenessModel.load(tmp_path).recipe.side == 32
    recipe.write_text(json.dumps(RECIPE), "utf-16")
    with pytest.raises(GaussianFaceError, match="UTF-8"):
        LivenessModel.load(tmp_path)


def test_the_library_checks_photos_and_frames(tmp_path):
    verifier = Verifier.load(liveness_model=model_folder(tmp_path))
    assert verifier.liveness(TWO)
    assert not verifier.liveness([TWO, printed(TWO), printed(TWO)])
    assert not verifier.verify(TWO, printed(TWO), liveness=True)
    with pytest.raises(GaussianFaceError, match="no liveness model"):
        Verifier.load(liveness_model=None).liveness(TWO)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_crop_of_a_turned_photo_is_upright(turns):
    finder, upright = Bundle.load().pipeline.finder(), decode(STRANGER)
    first, second = (
        cut_surroundings(pixels, finder.find(pixels)[0], 1.8, 32).astype(int)
        for pixels in (upright, np.ascontiguousarray(np.rot90(upright, turns)))
    )
    assert np.abs(first - second).mean() < 10


@pytest.mark.parametrize("shift", [-5000, -70, 0, 30, 5000])
@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_a_face_of_any_size_and_place_gives_a_whole_crop(shift, scale):
    face = DetectedFace(VIEW.landmarks * scale + shift, 0)
    crop = cut_surroundings(np.full((90, 120, 3), 77, np.uint8), face, 1.8, 128)
    assert np.array_equal(crop, np.full((128, 128, 3), 77))
