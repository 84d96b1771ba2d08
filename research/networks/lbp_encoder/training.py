"""Train the encoder to predict the teacher's embedding of the clean face. It uses no identity."""

import io
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from gaussianface.features.lbp import BINS
from gaussianface.features.lbp_encoder import CELLS, ENCODER_FILE, PATCHES
from research.networks.lbp_encoder.examples import COPIES, LEVELS, CellPca, Examples
from research.networks.lbp_encoder.network import DIMENSIONS, PATCH_COUNT, Encoder
from research.networks.learner import Learner
from research.networks.quantise import halve_large_weights
from research.networks.runs import run_steps


@dataclass(frozen=True)
class Schedule:
    hours: float = 0.4
    batch: int = 128
    rate: float = 6e-3
    """Muon's learning rate at the start. It falls linearly to zero."""
    map_weights: tuple[float, float] = (2.0, 0.3)
    """The loss is embedding error + w * map error. These are w at the start and at the end."""
    mirrored_share: float = 0.25
    """Of the views. The teacher's maps do not hold for these, but its embedding does."""
    seed: int = 0
    bfloat16: bool = False


def train_encoder(folder: Path, examples: Examples, schedule: Schedule) -> Path:
    """Train, resuming from the folder's checkpoint, and return the finished file."""
    torch.manual_seed(schedule.seed)
    learner = Learner(Encoder(), schedule.bfloat16)
    run_steps(learner, steps(learner, examples, schedule), schedule.hours, folder / "encoder", None)
    (file := folder / ENCODER_FILE).write_bytes(export(learner.network, examples.pca))
    return file


def steps(
    learner: Learner[Encoder], examples: Examples, schedule: Schedule
) -> Iterator[dict[str, float]]:
    network, progress, signs = learner.network.train(), learner.progress, examples.pca.signs
    plain = round(schedule.batch * (1 - schedule.mirrored_share))
    while (share := progress.seconds / (3600 * schedule.hours)) < 1:
        started, rng = time.process_time(), np.random.default_rng([schedule.seed, progress.steps])
        faces = torch.tensor(rng.integers(len(examples.cells), size=schedule.batch))
        cells = examples.cells[faces, torch.tensor(rng.integers(COPIES, size=len(faces)))]
        cells[plain:] = cells[plain:].flip(2) * torch.tensor(signs, dtype=torch.int8)
        with torch.autocast("cpu", torch.bfloat16, schedule.bfloat16):
            embeddings, guesses = network(cells / LEVELS)
        errors = [
            functional.mse_loss(guess[:plain].float(), wanted[faces[:plain]] / LEVELS)
            for guess, wanted in zip(guesses, examples.maps, strict=True)
        ]
        map_error = torch.stack(errors).mean()
        cosine = functional.cosine_similarity(embeddings.float(), examples.embeddings[faces]).mean()
        length_error = (embeddings.float() - examples.embeddings[faces]).square().sum(1).mean()
        loss = length_error + float(np.interp(share, (0, 1), schedule.map_weights)) * map_error
        learner.step(loss, schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        yield {"cosine to the teacher": cosine.item(), "error of the maps": map_error.item()}


class _Finished(nn.Module):
    """From histograms to patches, each averaged with its mirror image on the other half."""

    def __init__(self, encoder: Encoder, pca: CellPca) -> None:
        super().__init__()
        self.encoder = encoder
        self._mean, self._axes, self._signs = map(torch.tensor, pca)
        weights = encoder.head.weight.detach().reshape(DIMENSIONS, -1, PATCH_COUNT)
        self._weights = weights.permute(2, 1, 0).contiguous()

    def forward(self, histograms: Tensor) -> Tensor:
        cells = (histograms - self._mean) @ self._axes
        last = self.encoder.maps(torch.stack([cells, cells.flip(1) * self._signs]))[-1]
        patches = self.encoder.last(last).flatten(2).permute(2, 0, 1) @ self._weights
        plain, mirrored = patches.reshape(PATCHES.rows, PATCHES.columns, 2, -1).unbind(2)
        both: Tensor = plain + mirrored.flip(1)
        return both.reshape(PATCH_COUNT, -1)


def export(encoder: Encoder, pca: CellPca) -> bytes:
    """The ONNX file that `LbpEncoder` runs."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Finished(encoder, pca).eval(),
            (torch.zeros(CELLS.rows, CELLS.columns, BINS),),
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["histograms"],
            output_names=["patches"],
            dynamo=False,
        )
    model = halve_large_weights(onnx.load_from_string(file.getvalue()), large=10_000)
    content: bytes = model.SerializeToString()
    return content
