"""Train the pose network, and write the finished file."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gaussianface.features.face_pipeline import POSE_FILE
from gaussianface.liveness.pose import SIDE
from research.networks.batches import batches
from research.networks.learner import Learner
from research.networks.pose.network import SCALES, Finished, PoseEstimator
from research.networks.pose.views import ViewSource
from research.networks.quantise import in_eight_bits
from research.networks.runs import export, run_steps

# What each error counts for. "Apart" is the difference between the two views of one photo.
ERROR_WEIGHTS = {"error in turn": 1.0, "in pitch": 0.5, "turns apart": 0.4, "pitches apart": 0.15}


@dataclass(frozen=True)
class Schedule:
    hours: float = 1.0
    """The processor time to train for."""
    pairs: int = 64
    rate: float = 4e-3
    """Muon's first rate. It falls in a line to zero."""
    seed: int = 0
    bfloat16: bool = False


def train_pose_network(
    folder: Path, source: ViewSource, schedule: Schedule, start_from: Path | None = None
) -> Path:
    """Go on from the folder's checkpoint, or else from `start_from` or from random weights.

    Returns the path of the ONNX file.
    """
    torch.manual_seed(schedule.seed)
    learner = Learner(PoseEstimator(), schedule.bfloat16)
    steps = learn(learner, source, schedule)
    run_steps(learner, steps, schedule.hours, folder / "pose", start_from)
    rng = np.random.default_rng(schedule.seed)
    pairs = np.stack([source.draw(rng).views[:, None] for _ in range(4 * schedule.pairs)])
    exported = export(Finished(learner.network), SIDE, ["pose"], planes=(2, 1))
    (folder / POSE_FILE).write_bytes(in_eight_bits(exported, pairs).SerializeToString())
    return folder / POSE_FILE


def learn(
    learner: Learner[PoseEstimator], source: ViewSource, schedule: Schedule
) -> Iterator[dict[str, float]]:
    """Train until the schedule's time is spent, yielding after each step."""
    network, progress = learner.network.train(), learner.progress
    rng = np.random.default_rng([schedule.seed, progress.steps])
    drawn = batches(source.draw, schedule.pairs, rng)
    while (share := progress.seconds / (3600 * schedule.hours)) < 1:
        started = time.process_time()
        views, poses = next(drawn)
        with torch.autocast("cpu", torch.bfloat16, enabled=schedule.bfloat16):
            outputs = network(views.reshape(-1, 1, SIDE, SIDE))
        errors = _errors(outputs.reshape(-1, 2, 2), poses)
        learner.step(errors @ torch.tensor([*ERROR_WEIGHTS.values()]), schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        yield dict(zip(ERROR_WEIGHTS, errors.tolist(), strict=True))


def _errors(outputs: Tensor, poses: Tensor) -> Tensor:
    """Mean absolute errors, in the order of `ERROR_WEIGHTS`. `outputs` is (pairs, view, angle)."""
    # Labels are rougher the further a head is turned.
    weights = 1 / (1 + (poses[:, :1] / 0.5) ** 2) / torch.tensor(SCALES)
    misses = (outputs - poses.nan_to_num()[:, None]).abs().mean(1) * poses.isfinite()
    apart = (outputs[:, 0] - outputs[:, 1]).abs()
    return torch.cat([(misses * weights).mean(0), (apart * weights).mean(0)])
