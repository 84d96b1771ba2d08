"""What every training run does in its folder: keep its pictures, resume, save and export."""

import io
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from gaussianface.arrays import Pixels
from gaussianface.training.progress import console
from research.networks.learner import Learner

SAVING_SECONDS = 120


def cached_pictures(path: Path, make: Callable[[], Pixels]) -> Pixels:
    """The array in `path`, memory-mapped. If the file is missing, `make` fills it first."""
    if not path.exists():
        with (unfinished := path.with_suffix(".part")).open("wb") as file:
            np.save(file, make())
        unfinished.replace(path)
    pictures: Pixels = np.load(path, mmap_mode="r")
    return pictures


def run_steps(
    learner: Learner[Any],
    steps: Iterator[Mapping[str, float]],
    hours: float,
    stem: Path,
    start_from: Path | None,
) -> None:
    """Restore the learner, then run `steps` to its end, saving every two minutes.

    `steps` is a generator that has not started, and yields each step's errors by name. The learner
    resumes from `stem`.checkpoint if that exists, or else from `start_from`, or else keeps its
    random weights. Each save writes that checkpoint, and the weights alone as `stem`.npz.
    """
    checkpoint = stem.with_suffix(".checkpoint")
    if checkpoint.exists():
        learner.load_checkpoint(checkpoint)
    elif start_from:
        learner.load_weights(start_from)
    errors, saved_at, progress = [], time.monotonic(), learner.progress
    for named in steps:
        errors.append(list(named.values()))
        if time.monotonic() - saved_at >= SAVING_SECONDS or progress.seconds >= 3600 * hours:
            learner.save_checkpoint(checkpoint)
            learner.save_weights(stem.with_suffix(".npz"))
            means = zip(named, np.mean(errors, axis=0), strict=True)
            console.print(
                f"{progress.seconds / 3600:.2f} of {hours:g} hours, step {progress.steps}: "
                + ", ".join(f"{name} {mean:.4f}" for name, mean in means)
            )
            errors, saved_at = [], time.monotonic()


def export(
    network: nn.Module,
    side: int,
    outputs: Sequence[str],
    any_size: bool = False,
    planes: tuple[int, int] = (1, 3),
) -> bytes:
    """The network as ONNX in single precision. Its input, `pixels`, is (*planes, side, side)."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(*planes, side, side),),
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=outputs,
            dynamic_axes={"pixels": {2: "height", 3: "width"}} if any_size else None,
            dynamo=False,
        )
    return file.getvalue()
