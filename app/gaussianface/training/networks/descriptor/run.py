"""Train the descriptor in a folder, and write the finished network there."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from gaussianface.arrays import Pixels
from gaussianface.training.networks.descriptor.distillation import Schedule, distil, draw_batch
from gaussianface.training.networks.descriptor.network import Descriptor
from gaussianface.training.networks.descriptor.teacher import Targets
from gaussianface.training.networks.descriptor.views import SIDE, ViewSource
from gaussianface.training.networks.learner import Learner
from gaussianface.training.networks.quantise import quantise
from gaussianface.training.networks.runs import export, run_steps

NETWORK, QUANTISING_BATCHES = "descriptor.onnx", 8


def train_descriptor(
    folder: Path,
    teacher: Callable[[Pixels], Targets],
    source: ViewSource,
    schedule: Schedule,
    start_from: Path | None = None,
) -> None:
    """Go on from the folder's checkpoint, or else from `start_from` or from random weights."""
    torch.manual_seed(schedule.seed)
    learner = Learner(Descriptor(), schedule.bfloat16)
    steps = (
        {"cosine to the teacher": errors.cosine, "error of the maps": errors.maps}
        for errors in distil(learner, teacher, source, schedule)
    )
    run_steps(learner, steps, schedule.hours, folder / "descriptor", start_from)
    rng = np.random.default_rng(schedule.seed)
    views = [draw_batch(source, schedule, True, rng).views for _ in range(QUANTISING_BATCHES)]
    exported = export(learner.network, SIDE, ["embedding"])
    (folder / NETWORK).write_bytes(quantise(exported, np.concatenate(views), "Gemm"))
