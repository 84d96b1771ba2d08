"""Train the descriptor in a folder, and write the finished network there."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from gaussianface.arrays import Pixels
from gaussianface.features.network import OUTPUTS
from gaussianface.training.data.damage import SIDE
from research.networks.descriptor.distillation import Schedule, distil, draw_batch
from research.networks.descriptor.finished import FinishedDescriptor
from research.networks.descriptor.information import fit_head, gather_examples
from research.networks.descriptor.network import Descriptor
from research.networks.descriptor.teacher import Targets
from research.networks.descriptor.views import ViewSource
from research.networks.learner import Learner
from research.networks.quantise import quantise
from research.networks.rounding import rounded
from research.networks.runs import export, run_steps

NETWORK, QUANTISING_BATCHES = "descriptor.onnx", 8
LEAST_FINISHING_SHARE = 0.01


def train_descriptor(
    folder: Path,
    teacher: Callable[[Pixels], Targets],
    source: ViewSource,
    schedule: Schedule,
    start_from: Path | None = None,
) -> None:
    """Train, resuming from the folder's checkpoint, or else from `start_from` if it is given."""
    torch.manual_seed(schedule.seed)
    learner = Learner(Descriptor(), schedule.bfloat16)
    steps = (
        {"cosine to the teacher": errors.cosine, "error of the maps": errors.maps}
        for errors in distil(learner, teacher, source, schedule)
    )
    run_steps(learner, steps, schedule.hours, folder / "descriptor", start_from)
    # Finishing takes many minutes. A trial run of under an hour finishes on fewer faces.
    share = float(np.clip(learner.progress.seconds / 3600, LEAST_FINISHING_SHARE, 1))
    schedule = replace(schedule, finishing_faces=round(share * schedule.finishing_faces))
    (folder / NETWORK).write_bytes(finish(learner.network, source, schedule))


def finish(descriptor: Descriptor, source: ViewSource, schedule: Schedule) -> bytes:
    """Shorten the embedding, fit the information head on the 8-bit network, and export both."""
    rng = np.random.default_rng(schedule.seed)
    faces = np.stack([source.face(rng) for _ in range(schedule.finishing_faces // 2)])
    batches = (draw_batch(source, schedule, True, rng) for _ in range(QUANTISING_BATCHES))
    views = np.concatenate([each.views for each in batches])
    finished = FinishedDescriptor(
        rounded(descriptor, views), torch.from_numpy(faces).permute(0, 3, 1, 2)
    )

    def in_eight_bits() -> bytes:
        return quantise(export(finished, SIDE, OUTPUTS), views)

    examples = gather_examples(in_eight_bits(), source, schedule.finishing_faces, rng)
    finished.information = fit_head(*examples)
    return in_eight_bits()
