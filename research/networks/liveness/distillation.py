"""Train the liveness network to copy the teacher's maps and log odds.

The teacher's log odds are clipped to what is known about each view. For example, a simulated print
with a visible edge gets at most -4, even if the teacher takes it for live.

At first each block reads the teacher's previous map, so all blocks learn at once. Later each reads
our own, and the weight of the maps in the loss falls.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from gaussianface.arrays import Pixels
from research.networks.learner import Learner
from research.networks.liveness.network import LOGIT_SCALE, SIDE, LivenessNetwork
from research.networks.liveness.teacher import Targets
from research.networks.liveness.views import ViewSource
from research.networks.quantise import quantise
from research.networks.rounding import rounded
from research.networks.runs import export, run_steps

QUANTISING_VIEWS = 256


@dataclass(frozen=True)
class Schedule:
    hours: float = 4.0
    """The processor time to train for."""
    batch: int = 16
    rate: float = 5e-3
    """Muon's learning rate at the start. It falls linearly to zero."""
    chained_from: float = 0.08
    map_weights: tuple[float, float] = (20.0, 4.0)
    """The loss is log odds error + w * map error. These are w at the start and at the end."""
    seed: int = 0


def train_liveness(
    folder: Path,
    teacher: Callable[[Pixels], Targets],
    source: ViewSource,
    schedule: Schedule,
    start_from: Path | None = None,
) -> bytes:
    """Train, resuming from the folder's checkpoint. Returns the network as 8-bit ONNX."""
    torch.manual_seed(schedule.seed)
    learner = Learner(LivenessNetwork())
    steps = _distil(learner, teacher, source, schedule)
    run_steps(learner, steps, schedule.hours, folder / "liveness", start_from)
    rng = np.random.default_rng(schedule.seed)
    views = np.stack([source.draw(rng).pixels for _ in range(QUANTISING_VIEWS)])
    return quantise(export(rounded(learner.network, views), SIDE, ["logit"]), views)


def _distil(
    learner: Learner[LivenessNetwork],
    teacher: Callable[[Pixels], Targets],
    source: ViewSource,
    schedule: Schedule,
) -> Iterator[dict[str, float]]:
    network, progress = learner.network.train(), learner.progress
    while (share := progress.seconds / (3600 * schedule.hours)) < 1:
        started = time.process_time()
        rng = np.random.default_rng([schedule.seed, progress.steps])
        drawn = [source.draw(rng) for _ in range(schedule.batch)]
        views = np.stack([each.pixels for each in drawn])
        targets = teacher(views)
        lowest, highest = torch.tensor([each.bounds for each in drawn]).float().chunk(2, dim=1)
        guides = targets.maps if share < schedule.chained_from else None
        maps = network.maps(torch.from_numpy(views).permute(0, 3, 1, 2).float(), guides)
        miss = network.logits(maps[-1]) - targets.logits.clamp(lowest, highest)
        map_error = torch.stack(
            [
                functional.mse_loss(own, target) / target[:4].var()
                for own, target in zip(maps, targets.maps, strict=True)
            ]
        ).mean()
        weight = float(np.interp(share, (0, 1), schedule.map_weights))
        loss = (miss / LOGIT_SCALE).square().mean() + weight * map_error
        learner.step(loss, schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        yield {"error of the log odds": miss.abs().mean().item(), "of the maps": map_error.item()}
