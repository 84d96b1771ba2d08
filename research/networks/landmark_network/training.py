"""Train the landmark network, and write the finished file."""

import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from gaussianface.imaging.landmark_network import SIDE, LandmarkNetwork
from research.networks.batches import batches
from research.networks.landmark_network.network import Landmarker
from research.networks.landmark_network.views import ViewSource
from research.networks.learner import Learner
from research.networks.quantise import quantise
from research.networks.rounding import rounded
from research.networks.runs import export, run_steps

NETWORK = "landmarks.onnx"
# The weights in the loss of four errors: the landmarks' mean error in pixels, the cross-entropies
# for "face" and for "covered", and the squared error of the log contrast.
ERROR_WEIGHTS = {"error in placing": 1.0, "of faces": 1.5, "of coverings": 0.7, "of light": 2.0}


@dataclass(frozen=True)
class Schedule:
    hours: float = 1.0
    """The processor time to train for."""
    batch: int = 64
    rate: float = 6e-3
    """Muon's learning rate at the start. It falls linearly to zero."""
    judging_from: float = 0.5
    """From this share of the hours, the network says which real faces are covered."""
    seed: int = 0
    bfloat16: bool = False


def train_landmark_network(
    folder: Path, source: ViewSource, schedule: Schedule, start_from: Path | None = None
) -> None:
    """Train, resuming from the folder's checkpoint, or else from `start_from` if it is given."""
    torch.manual_seed(schedule.seed)
    learner = Learner(Landmarker(), schedule.bfloat16)
    steps = learn(learner, source, schedule)
    run_steps(learner, steps, schedule.hours, folder / "landmarks", start_from)
    rng = np.random.default_rng(schedule.seed)
    views = np.stack([source.draw(rng).pixels for _ in range(8 * schedule.batch)])
    exported = export(rounded(learner.network, views), SIDE, ["outputs"])
    (folder / NETWORK).write_bytes(quantise(exported, views))


def learn(
    learner: Learner[Landmarker], source: ViewSource, schedule: Schedule
) -> Iterator[dict[str, float]]:
    """Train until the schedule's time is spent, yielding after each step."""
    network, progress = learner.network.train(), learner.progress
    rng = np.random.default_rng([schedule.seed, progress.steps])
    drawn, judging = batches(source.draw, schedule.batch, rng), False
    while (share := progress.seconds / (3600 * schedule.hours)) < 1:
        started = time.process_time()
        if not judging and (judging := share >= schedule.judging_from):
            so_far = export(copy.deepcopy(network), SIDE, ["outputs"])
            source.faces.judge_coverings_by(LandmarkNetwork(so_far))
        pixels, wanted, weights = next(drawn)
        with torch.autocast("cpu", torch.bfloat16, schedule.bfloat16):
            outputs = network(pixels.permute(0, 3, 1, 2))
        misses = outputs - wanted
        entropies = functional.binary_cross_entropy_with_logits(
            outputs[:, 10:12], wanted[:, 10:12], reduction="none"
        )
        each = (torch.cat([misses[:, :10].abs(), entropies, misses[:, 12:] ** 2], 1) * weights).sum(
            0
        )
        each = each / weights.sum(0).clamp(min=1)
        errors = torch.cat([each[:10].mean()[None], each[10:]])
        learner.step(errors @ torch.tensor([*ERROR_WEIGHTS.values()]), schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        yield dict(zip(ERROR_WEIGHTS, errors.tolist(), strict=True))
