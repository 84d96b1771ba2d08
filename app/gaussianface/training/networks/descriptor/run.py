"""A training run in a folder: its pictures, its checkpoints and the finished network."""

import io
import time
import warnings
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
from gaussianface.training.progress import console

CHECKPOINT, WEIGHTS, NETWORK = "descriptor.checkpoint", "descriptor.npz", "descriptor.onnx"
SAVING_SECONDS, QUANTISING_BATCHES = 120, 8


def cached_pictures(path: Path, make: Callable[[], Pixels]) -> Pixels:
    """Made once, since aligning takes minutes, and then mapped from the file."""
    if not path.exists():
        with (unfinished := path.with_suffix(".part")).open("wb") as file:
            np.save(file, make())
        unfinished.replace(path)
    pictures: Pixels = np.load(path, mmap_mode="r")
    return pictures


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
    if (folder / CHECKPOINT).exists():
        learner.load_checkpoint(folder / CHECKPOINT)
    elif start_from:
        learner.load_weights(start_from)
    errors, saved_at, progress = [], time.monotonic(), learner.progress
    for step_errors in distil(learner, teacher, source, schedule):
        errors.append(step_errors)
        if time.monotonic() - saved_at >= SAVING_SECONDS or schedule.share(progress.seconds) >= 1:
            learner.save_checkpoint(folder / CHECKPOINT)
            learner.save_weights(folder / WEIGHTS)
            cosine, maps = np.mean(errors, axis=0)
            console.print(
                f"{progress.seconds / 3600:.2f} of {schedule.hours:g} hours, step {progress.steps}:"
                f" cosine to the teacher {cosine:.4f}, error of the maps {maps:.4f}"
            )
            errors, saved_at = [], time.monotonic()
    rng = np.random.default_rng(schedule.seed)
    views = [draw_batch(source, schedule, True, rng).views for _ in range(QUANTISING_BATCHES)]
    (folder / NETWORK).write_bytes(quantise(export(learner.network), np.concatenate(views), "Gemm"))


def export(network: Descriptor) -> bytes:
    """The network as ONNX, in single precision."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 3, SIDE, SIDE),),
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["embedding"],
            dynamo=False,
        )
    return file.getvalue()
