"""Train the descriptor to copy the teacher's maps and embeddings. It uses no identity label.

There are three phases:

1. Each block reads the teacher's previous map, so all blocks learn at once.
2. Each block reads our own previous map, and learns to correct the errors of earlier blocks.
3. Some views get damage, headwear, glasses or a camera's fault, and their target is the clean
face's embedding. Some hold no face, and their target is zero.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gaussianface.arrays import Pixels
from research.networks.descriptor.damaged_views import damaged_view
from research.networks.descriptor.network import STAGES, Descriptor
from research.networks.descriptor.teacher import Targets
from research.networks.descriptor.views import ViewSource
from research.networks.learner import Learner

# For a damaged view, only the last stage's maps must equal those of the clean face. Earlier maps
# are too close to the pixels.
MAPS_FOR_DAMAGED = STAGES[-1].blocks + 1


@dataclass(frozen=True)
class Schedule:
    """Phases and rates follow the share of `hours` spent, so a faster machine sees more views."""

    hours: float = 12.0
    """The processor time to train for, summed over cores."""
    batch: int = 32
    rate: float = 5e-3
    """Muon's learning rate at the start. It falls linearly to zero."""
    chained_from: float = 0.06
    damaged_from: float = 0.5
    damaged_share: float = 0.4
    faceless_views: int = 1
    """The views without a face in each batch of the last phase."""
    map_weights: tuple[float, float] = (20.0, 2.0)
    """The loss is embedding error + w * map error. These are w at the start and at the end."""
    finishing_faces: int = 18_000
    """The faces that train the information head. Each takes six passes of the 8-bit network."""
    seed: int = 0
    bfloat16: bool = False

    def share(self, seconds: float) -> float:
        return seconds / (3600 * self.hours)


class Batch(NamedTuple):
    views: Pixels
    """What the descriptor sees: the clean views, then the damaged ones, then the faceless."""
    originals: Pixels
    """What the teacher sees: every view that holds a face, undamaged."""
    clean: int
    """How many views are clean."""


class StepErrors(NamedTuple):
    cosine: float
    """The mean cosine between our embeddings of the clean views and the teacher's."""
    maps: float
    """A map's squared error divided by the variance of the teacher's, averaged over the blocks."""


def distil(
    learner: Learner[Descriptor],
    teacher: Callable[[Pixels], Targets],
    source: ViewSource,
    schedule: Schedule,
) -> Iterator[StepErrors]:
    """Train until the schedule's time is spent, yielding after each step."""
    network, progress = learner.network.train(), learner.progress
    while (share := schedule.share(progress.seconds)) < 1:
        started = time.process_time()
        # Seeded by the step, so that a resumed run repeats no view.
        rng = np.random.default_rng([schedule.seed, progress.steps])
        batch = draw_batch(source, schedule, share >= schedule.damaged_from, rng)
        with torch.autocast("cpu", torch.bfloat16, schedule.bfloat16):
            targets = teacher(batch.originals)
            guides = targets.maps if share < schedule.chained_from else None
            maps = network.maps(torch.from_numpy(batch.views).permute(0, 3, 1, 2).float(), guides)
            embeddings = network.embed((guides or maps)[-1]).float()
        map_error = _map_error(maps, targets.maps, batch.clean)
        wanted = functional.pad(targets.embeddings, (0, 0, 0, len(maps[0]) - len(batch.originals)))
        loss = (embeddings - wanted).square().sum(1).mean()
        loss += float(np.interp(share, (0, 1), schedule.map_weights)) * map_error
        learner.step(loss, schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        cosine = functional.cosine_similarity(embeddings, wanted)[: batch.clean].mean()
        yield StepErrors(cosine.item(), map_error.item())


def draw_batch(
    source: ViewSource, schedule: Schedule, with_damage: bool, rng: np.random.Generator
) -> Batch:
    faceless = schedule.faceless_views * with_damage
    originals = np.stack([source.face(rng) for _ in range(schedule.batch - faceless)])
    clean = len(originals) - round(schedule.damaged_share * schedule.batch) * with_damage
    to_damage = [*originals[clean:], *(source.background(rng) for _ in range(faceless))]
    damaged_views = [damaged_view(view, source.background(rng), rng) for view in to_damage]
    return Batch(np.stack([*originals[:clean], *damaged_views]), originals, clean)


def _map_error(ours: list[Tensor], targets: list[Tensor], clean: int) -> Tensor:
    errors = []
    for blocks_left, pair in enumerate(zip(ours[::-1], targets[::-1], strict=True)):
        # Channels go last, as they are in memory. Otherwise the gradient has another layout than
        # the map, and the backward pass takes twice as long.
        own, target = (each.permute(0, 2, 3, 1) for each in pair)
        count = len(target) if blocks_left < MAPS_FOR_DAMAGED else clean
        # Slice only where needed: even a slice that keeps every view is copied in the backward
        # pass.
        error = functional.mse_loss(own[:count] if count < len(own) else own, target[:count])
        # A few views give the variance well enough. PyTorch's own `var` is ten times slower.
        few = target[:4].float()
        errors.append(error.float() / (few - few.mean()).square().mean())
    return torch.stack(errors).mean()
