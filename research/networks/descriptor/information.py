"""Teach the information head how far damage has moved a view's embedding from the clean one's."""

import numpy as np
import torch
from torch.nn import functional

from gaussianface.arrays import Floats, unit_length
from gaussianface.models.onnx_session import open_session, run_on
from gaussianface.training.data.odd_damage import damaged_anyhow
from gaussianface.training.progress import track
from research.networks.descriptor.damaged_views import damaged_view
from research.networks.descriptor.finished import InformationHead
from research.networks.descriptor.views import ViewSource

# Each face gets one copy by each. `damaged_view` adds the cameras and what people wear.
DAMAGES = (damaged_anyhow,) * 3 + (damaged_view,) * 2
FACELESS_SHARE = 0.1
BATCH, PASSES, RATE, WEIGHT_DECAY = 128, 40, 2e-3, 0.1


def gather_examples(
    onnx: bytes, source: ViewSource, faces: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The head's inputs and targets, for clean, damaged and faceless views.

    The target is the angle in radians between a view's embedding and the clean view's. `onnx` is a
    `FinishedDescriptor` without its head.
    """
    session, statistics, angles = open_session(onnx), [], []
    for _ in track(range(faces), "Damaging faces", faces):
        clean = source.face(rng)
        views = [damage(clean, source.background(rng), rng) for damage in DAMAGES]
        views += [source.background(rng)] * (rng.random() < FACELESS_SHARE)
        outputs = [run_on(session, view) for view in (clean, *views)]
        embeddings = unit_length(np.concatenate([each[0] for each in outputs]))
        statistics += [each[1] for each in outputs]
        angles.append(np.arccos(np.clip(embeddings @ embeddings[0], 0, 1)))
    return np.concatenate(statistics), np.concatenate(angles)


def fit_head(statistics: Floats, angles: Floats) -> InformationHead:
    head, inputs, wanted = InformationHead(), torch.tensor(statistics), torch.tensor(angles)
    steps = PASSES * -(-len(inputs) // BATCH)
    optimiser = torch.optim.AdamW(head.parameters(), RATE, weight_decay=WEIGHT_DECAY)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for rows in torch.randint(len(inputs), (steps, BATCH)):
        functional.mse_loss(head(inputs[rows])[:, 0], wanted[rows]).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
    return head.eval()
