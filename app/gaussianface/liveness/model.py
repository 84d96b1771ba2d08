"""A liveness network with its recipe, read from a folder."""

import os
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import ValidationError

from gaussianface.arrays import Floats, Pixels
from gaussianface.defaults import NO_LIVENESS
from gaussianface.errors import BundleError, InvalidRequestError
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.liveness import withdrawn
from gaussianface.liveness.crop import cut_surroundings
from gaussianface.liveness.recipe import LivenessRecipe
from gaussianface.models.onnx_file import read_onnx
from gaussianface.models.onnx_session import open_session

RECIPE = "liveness.json"
ROUNDING = 1e-3  # How far a network's probabilities may be from adding up to 1.


class LivenessModel:
    """Scores faces from 0 to 1, higher if live. Threads may share it."""

    def __init__(self, recipe: LivenessRecipe, onnx: bytes) -> None:
        self.recipe, self.onnx = recipe, onnx
        self._session = open_session(onnx)
        self._input = self._session.get_inputs()[0].name
        self.score_crop(np.full((recipe.side, recipe.side, 3), 128, np.uint8))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a model's folder. Raises `BundleError` if it cannot be used."""
        if folder == withdrawn.NAME:
            raise BundleError(withdrawn.UPGRADE_STEP)
        folder = Path(folder)
        try:
            recipe = LivenessRecipe.model_validate_json((folder / RECIPE).read_text("utf-8-sig"))
            onnx = read_onnx(folder / recipe.network, "network")
        except InvalidRequestError as error:
            raise _unusable(folder, error.detail.rstrip(".")) from error
        except OSError as error:
            raise _unusable(folder, f"{error.filename}: {error.strerror}") from error
        except UnicodeError as error:
            raise _unusable(folder, f"{RECIPE} must be saved as UTF-8") from error
        except ValidationError as error:
            first = error.errors()[0]
            where = ": ".join(map(str, [RECIPE, *first["loc"][:1], first["msg"]]))
            raise _unusable(folder, where) from error
        try:
            return cls(recipe, onnx)
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            cause = " ".join(str(error).split()).rstrip(".")
            raise _unusable(folder, f"{recipe.network} fails with this recipe: {cause}") from error

    def save(self, folder: Path, threshold: float) -> None:
        """Write the network to `folder`, with a recipe that has this threshold."""
        name = Path(self.recipe.network).name
        recipe = self.recipe.model_copy(update={"network": name, "threshold": threshold})
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(self.onnx)
        (folder / RECIPE).write_text(recipe.model_dump_json(indent=2) + "\n", encoding="utf-8")

    def score(self, pixels: Pixels, face: DetectedFace) -> float:
        """The score of one face in an RGB photo."""
        recipe = self.recipe
        return self.score_crop(cut_surroundings(pixels, face, recipe.face_widths, recipe.side))

    def score_crop(self, crop: Pixels) -> float:
        """The live class's probability for a crop from `cut_surroundings`.

        Raises `ValueError` if the output does not fit the recipe, so that such a face never passes.
        """
        recipe = self.recipe
        planes = crop.transpose(2, 0, 1)[:: -1 if recipe.channels == "bgr" else 1]
        values = planes[None].astype(np.float32, order="C")
        values -= np.array(recipe.mean, np.float32).reshape(-1, 1, 1)
        values /= np.array(recipe.deviation, np.float32).reshape(-1, 1, 1)
        answer = self._session.run(None, {self._input: values})[0].astype(float).ravel()
        probabilities = _probabilities(answer, recipe)
        if recipe.live_class >= len(probabilities):
            raise ValueError(f"it has only {len(probabilities)} classes")
        if not (probabilities.min() >= 0 and abs(probabilities.sum() - 1) < ROUNDING):
            raise ValueError(f"its output is not {recipe.output}")
        return min(1.0, float(probabilities[recipe.live_class]))


def load_if_any(folder: str | os.PathLike[str] | None) -> LivenessModel | None:
    """As `LivenessModel.load`, but None or "none" gives no model."""
    if folder is None or folder == NO_LIVENESS:
        return None
    return LivenessModel.load(folder)


def _probabilities(answer: Floats, recipe: LivenessRecipe) -> Floats:
    if recipe.output == "probabilities":
        return np.append(1 - answer, answer) if len(answer) == 1 else answer
    logits = np.append(0, answer) if len(answer) == 1 else answer
    with np.errstate(invalid="ignore"):
        odds: Floats = np.exp(logits - logits.max())
    return odds / float(odds.sum())


def _unusable(folder: Path, why: str) -> BundleError:
    return BundleError(f"The liveness model in {folder} cannot be used. {why}.")
