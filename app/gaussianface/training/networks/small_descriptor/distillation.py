"""Teach the student network the teacher's embeddings, without any identity label."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from gaussianface.arrays import Pixels
from gaussianface.training.networks.muon import Muon
from gaussianface.training.networks.quantise import quantise
from gaussianface.training.networks.small_descriptor.network import WIDTHS, Student, export, restore
from gaussianface.training.networks.small_descriptor.views import draw_views, spoil_sometimes
from gaussianface.training.progress import console

# The last map of each of MobileFaceNet's last two stages.
TEACHER_MAPS = ("/features/features.11/Add_output_0", "/features/features.14/Add_output_0")
TEACHER_WIDTH = 128
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255
WARM_UP_STEPS, DECAYING_SHARE, QUANTISING_VIEWS = 60, 0.6, 256
WEIGHTS_SUFFIX = ".weights.onnx"
"""Of the file that keeps the network unquantised, for further training."""


@dataclass(frozen=True)
class Schedule:
    """In each round the teacher labels fresh views, and the student passes over them.

    Labelling a view costs as much as learning from it, which is why each is used again.
    """

    rounds: int
    views: int = 6144
    passes: int = 3
    batch: int = 96
    rate: float = 4e-3
    seed: int = 0
    bfloat16: bool = False

    @property
    def round_steps(self) -> int:
        return self.passes * (self.views // self.batch)

    def left(self, step: int) -> float:
        """One, then falling in a line to zero at the last step."""
        return min(1.0, (1 - step / (self.rounds * self.round_steps)) / DECAYING_SHARE)


class Teacher:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, TEACHER_MAPS))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def __call__(self, views: Pixels) -> list[Tensor]:
        """The embeddings, then the maps."""
        name = self._session.get_inputs()[0].name
        outputs = [
            self._session.run(None, {name: (view[None] - IMAGENET_MEAN) / IMAGENET_DEVIATION})
            for view in np.ascontiguousarray(views.transpose(0, 3, 1, 2))
        ]
        return [torch.from_numpy(np.concatenate(each)) for each in zip(*outputs, strict=True)]


class Learner:
    """The student, and all else that a checkpoint holds."""

    def __init__(self, schedule: Schedule) -> None:
        torch.manual_seed(schedule.seed)
        self.schedule, self.rounds_done = schedule, 0
        self.student = Student()
        self._adapters = nn.ModuleList(nn.Conv2d(width, TEACHER_WIDTH, 1) for width in WIDTHS[1:])
        self._model = nn.ModuleList([self.student, self._adapters])
        self._model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        kernels = [each.weight for each in self.student.modules() if isinstance(each, nn.Conv2d)]
        others = set(self._model.parameters()) - set(kernels)
        self._optimisers = [
            Muon(kernels, schedule.rate),
            torch.optim.AdamW([each for each in self._model.parameters() if each in others]),
        ]

    def save(self, checkpoint: Path) -> None:
        states = [self._model.state_dict(), *(each.state_dict() for each in self._optimisers)]
        torch.save((self.rounds_done, states), unfinished := checkpoint.with_suffix(".part"))
        unfinished.replace(checkpoint)

    def load(self, checkpoint: Path) -> None:
        self.rounds_done, (model, *optimisers) = torch.load(checkpoint)
        self._model.load_state_dict(model)
        for optimiser, state in zip(self._optimisers, optimisers, strict=True):
            optimiser.load_state_dict(state)

    def learn(self, views: Pixels, lesson: list[Tensor], step: int) -> float:
        """Take one step, and return the mean cosine to the teacher's embeddings."""
        with torch.autocast("cpu", torch.bfloat16, self.schedule.bfloat16):
            maps = self.student.train().maps(torch.from_numpy(views).permute(0, 3, 1, 2).float())
            embeddings = self.student.head(maps[-1])
            guesses = [adapt(each) for adapt, each in zip(self._adapters, maps[1:], strict=True)]
        cosine = functional.cosine_similarity(embeddings.float(), lesson[0]).mean()
        loss, left = -cosine, self.schedule.left(step)
        # The maps guide the early steps, and fade out so that the embedding has the last word.
        for guess, target in zip(guesses, lesson[1:], strict=True):
            loss = loss + left / 2 * functional.mse_loss(guess.float(), target / target.std())
        loss.backward()  # type: ignore[no-untyped-call]
        rate = self.schedule.rate * min((step + 1) / WARM_UP_STEPS, left)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return cosine.item()


def distil(
    crops: Pixels, teacher: Teacher, schedule: Schedule, out: Path, start_from: Path | None = None
) -> None:
    """Train, or go on from the checkpoint beside `out`. Each round rewrites that."""
    learner, checkpoint = Learner(schedule), out.with_suffix(".checkpoint")
    if checkpoint.exists():
        learner.load(checkpoint)
    elif start_from:
        restore(learner.student, start_from.read_bytes())
    while learner.rounds_done < schedule.rounds:
        started = time.monotonic()
        # Seeded by the round, so that a resumed run sees the views that it would have seen.
        rng = np.random.default_rng([schedule.seed, learner.rounds_done])
        views = draw_views(crops, schedule.views, rng)
        lesson = teacher(views)
        order = np.concatenate([rng.permutation(schedule.views) for _ in range(schedule.passes)])
        batches = np.array_split(order, schedule.round_steps)
        cosines = [
            learner.learn(
                np.stack([spoil_sometimes(view, rng) for view in views[rows]]),
                [part[rows] for part in lesson],
                step,
            )
            for step, rows in enumerate(batches, learner.rounds_done * schedule.round_steps)
        ]
        learner.rounds_done += 1
        learner.save(checkpoint)
        console.print(
            f"Round {learner.rounds_done} of {schedule.rounds}, {time.monotonic() - started:.0f} s:"
            f" cosine to the teacher {np.mean(cosines[: len(cosines) // schedule.passes]):.4f}"
        )
    out.with_suffix(WEIGHTS_SUFFIX).write_bytes(exported := export(learner.student))
    rng = np.random.default_rng(schedule.seed)
    views = draw_views(crops, min(schedule.views, QUANTISING_VIEWS), rng)
    out.write_bytes(quantise(exported, np.stack([spoil_sometimes(view, rng) for view in views])))
