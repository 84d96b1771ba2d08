"""Train the detector on composed scenes, and write the finished network."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import NARROWEST, STRIDE, USUAL_SIDE, WIDEST
from gaussianface.imaging.geometry import degrees_of
from research.networks.batches import batches
from research.networks.detector.network import Detector
from research.networks.detector.scenes import SIDE, SceneSource
from research.networks.learner import Learner
from research.networks.photo_sets import LabelledPhoto
from research.networks.quantise import quantise
from research.networks.rounding import rounded
from research.networks.runs import export, run_steps

NETWORK = "detector.onnx"
FACE, IGNORED = 1, -1  # Labels of cells. The rest, which hold no face, have 0.
# A face's label falls from FACE at NARROWEST pixels to 0 at this width. Otherwise a coarse scan's
# poor guess at a tiny face could outscore the finer scan's good one.
UNSEEN = 11
REACH = 0.8 * STRIDE  # Cells this near to a face's centre must find it.
# The loss ignores other cells within this share of a face's width from its centre.
IGNORED_REACH = 0.45


@dataclass(frozen=True)
class Schedule:
    hours: float = 1.0
    """The processor time to train for."""
    batch: int = 16
    rate: float = 6e-3
    """Muon's learning rate at the start. It falls linearly to zero."""
    seed: int = 0
    bfloat16: bool = False


def train_detector(
    folder: Path, source: SceneSource, schedule: Schedule, start_from: Path | None = None
) -> None:
    """Train, resuming from the folder's checkpoint, or else from `start_from` if it is given."""
    torch.manual_seed(schedule.seed)
    learner = Learner(Detector(), schedule.bfloat16)
    steps = learn(learner, source, schedule)
    run_steps(learner, steps, schedule.hours, folder / "detector", start_from)
    rng = np.random.default_rng(schedule.seed)
    views = np.stack([source.scene(rng).pixels for _ in range(4 * schedule.batch)])
    exported = export(rounded(learner.network, views), SIDE, ["cells"], any_size=True)
    (folder / NETWORK).write_bytes(quantise(exported, views))


def learn(
    learner: Learner[Detector], source: SceneSource, schedule: Schedule
) -> Iterator[dict[str, float]]:
    """Train until the schedule's time is spent, yielding after each step."""
    network, progress = learner.network.train(), learner.progress

    def draw(rng: np.random.Generator) -> tuple[Pixels, Floats]:
        scene = source.scene(rng)
        return scene.pixels, cell_targets(scene)

    drawn = batches(draw, schedule.batch, np.random.default_rng([schedule.seed, progress.steps]))
    while (share := progress.seconds / (3600 * schedule.hours)) < 1:
        started = time.process_time()
        pixels, wanted = next(drawn)
        with torch.autocast("cpu", torch.bfloat16, schedule.bfloat16):
            cells = network(pixels.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        finding, placing = _losses(cells, wanted)
        learner.step(finding + placing, schedule.rate * (1 - share))
        progress.seconds += time.process_time() - started
        yield {"error in finding": finding.item(), "in placing": placing.item()}


def cell_targets(scene: LabelledPhoto) -> Floats:
    """The targets for `Detector`, of shape (rows, columns, 6). Channel 0 is IGNORED, or 0 to 1."""
    rows, columns = (-(-side // STRIDE) for side in scene.pixels.shape[:2])
    corners = STRIDE * np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
    targets = np.zeros((rows, columns, 6), np.float32)
    for landmarks in (*scene.doubtful, *scene.faces):
        face = DetectedFace(landmarks, 0)
        distances = np.linalg.norm(face.centre - corners, axis=-1)
        targets[distances < max(IGNORED_REACH * face.side, 1.3 * STRIDE), 0] = IGNORED
    for face in (DetectedFace(landmarks, 0) for landmarks in scene.faces):
        if face.side <= WIDEST:
            distances = np.linalg.norm(offsets := face.centre - corners, axis=-1)
            near, roll = distances <= max(REACH, distances.min()), -degrees_of(face.to_view)
            turn = math.cos(math.radians(roll)), math.sin(math.radians(roll))
            sure = np.interp(face.side, (UNSEEN, NARROWEST), (0, FACE))
            targets[near] = sure, 0, 0, math.log(face.side / USUAL_SIDE), *turn
            targets[near, 1:3] = offsets[near] / STRIDE
    return targets


def _losses(cells: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """The focal loss of finding faces, and the error of their pose, both per cell with a face."""
    faces, taught = wanted[..., 0] > 0, wanted[..., 0] != IGNORED
    count = faces.sum().clamp(min=1)
    logits, labels = cells[..., 0][taught], wanted[..., 0][taught]
    entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    finding = (entropy * (logits.sigmoid() - labels).abs()).sum() / count
    errors = (cells[faces][:, 1:] - wanted[faces][:, 1:]).abs()
    # Offsets are measured in face widths, because the landmark network's view scales with the face.
    offset = errors[:, :2].sum(1) * STRIDE / (USUAL_SIDE * wanted[faces][:, 3].exp())
    return finding, (2 * offset + 1.5 * errors[:, 2] + 0.5 * errors[:, 3:].sum(1)).sum() / count
