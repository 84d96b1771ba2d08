"""Teach the descriptor the teacher's maps and embeddings, without any identity label.

There are three phases. Block by block, each block reads the teacher's previous map. Chained,
each reads our own, and learns to make up for the errors before it. Last, some views are
damaged, with the clean face's embedding as their target, and some hold no face, with zero.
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
from gaussianface.training.data.damage import damaged
from gaussianface.training.networks.descriptor.network import STAGES, Descriptor
from gaussianface.training.networks.descriptor.teacher import Targets
from gaussianface.training.networks.descriptor.views import ViewSource
from gaussianface.training.networks.learner import Learner

# Only the last stage's maps are abstract enough to ask for the clean face's from a damaged one.
MAPS_FOR_DAMAGED = STAGES[-1].blocks + 1


@dataclass(frozen=True)
class Schedule:
    """Phases and rates follow the share of `hours` spent, so a faster machine sees more views."""

    hours: float = 12.0
    """Of processor time, summed over cores."""
    batch: int = 32
    rate: float = 5e-3
    """Muon's first rate. It falls in a line to zero."""
    chained_from: float = 0.06
    damaged_from: float = 0.6
    damaged_share: float = 0.4
    faceless_views: int = 1
    """In each batch of the last phase."""
    map_weights: tuple[float, float] = (20.0, 2.0)
    """Of the maps' mean error beside the embedding's, at the start and at the end."""
    finishing_faces: int = 20_000
    """For the information head. Each takes five passes of the 8-bit network."""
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
    """Between our embeddings of the clean views and the teacher's."""
    maps: float
    """Squared error over the variance of the teacher's map, averaged over the blocks."""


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
    spoilt = [*originals[clean:], *(source.background(rng) for _ in range(faceless))]
    spoilt = [damaged(view, source.background(rng), rng) for view in spoilt]
    return Batch(np.stack([*originals[:clean], *spoilt]), originals, clean)


def _map_error(ours: list[Tensor], targets: list[Tensor], clean: int) -> Tensor:
    errors = []
    for blocks_left, (own, target) in enumerate(zip(ours[::-1], targets[::-1], strict=True)):
        count = len(target) if blocks_left < MAPS_FOR_DAMAGED else clean
        # Even a slice of every view would cost a copy in the backward pass.
        error = functional.mse_loss(own[:count] if count < len(own) else own, target[:count])
        # A few views give the variance well enough, at a fraction of the cost.
        errors.append(error.float() / target[:4].var())
    return torch.stack(errors).mean()
