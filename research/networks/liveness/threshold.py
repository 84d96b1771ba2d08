"""Give a trained liveness network its recipe, with a threshold from people it has not seen."""

from collections.abc import Iterable
from pathlib import Path

from gaussianface.liveness.calibration import score_photos, threshold_refusing
from gaussianface.liveness.model import LivenessModel
from gaussianface.liveness.recipe import LivenessRecipe
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import Dataset
from research.networks.liveness.network import SIDE, WIDTHS

REFUSED_SHARE = 0.1
RECIPE = LivenessRecipe(
    network="network.onnx",
    side=SIDE,
    face_widths=WIDTHS,
    output="logits",
    live_class=1,
    threshold=0.5,
)


def save_with_threshold(onnx: bytes, live: Iterable[Dataset], folder: Path) -> None:
    """Save the model with the threshold that refuses a tenth of the people in `live`.

    One photo of each person is scored, so that the threshold reflects many cameras.
    """
    model, finder = LivenessModel(RECIPE, onnx), Bundle.load().pipeline.finder()
    scores: list[float] = []
    for dataset in live:
        one_each = dict(zip(dataset.people, dataset.paths, strict=True)).values()
        scores += score_photos(one_each, model, finder, dataset.faces).by_photo.values()
    model.save(folder, threshold_refusing(scores, REFUSED_SHARE))
