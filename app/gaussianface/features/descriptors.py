"""Compute the descriptors that methods ask for by name.

| Name | What it holds for one face |
|---|---|
| cells, quadrants | Plain LBP histograms, of shape (windows, bins) |
| quality | The first six fields of `Quality`, in order |
| embedding | The network's output, of length 1 |
| information | As in `Quality`, of shape (1,). It is 1 if the network gives none |
| regions | One row for each part of a 6 x 5 grid on the face. The rows add up to the embedding |
| patches | As `regions`, but learnt from LBP alone |
"""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.features.lbp import Grid, lbp_bins, quadrant_grid
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.information import most_information

Descriptors: TypeAlias = Mapping[str, Floats]
"""Arrays by name, each with one row a face."""

LBP = {"cells", "quadrants", "patches"}

# Both grids cover the left half of the crop: each window is averaged with its mirror image.
GRIDS = {
    "cells": Grid(side=12, stride=9, rows=16, columns=7),
    # Every sixth of the paper's patches each way, which still covers each pixel four times.
    "quadrants": quadrant_grid(stride=12, rows=11, columns=5),
}


def describe(face: AlignedFace, names: Collection[str], pipeline: FacePipeline) -> Descriptors:
    """The named descriptors of one face, without the leading axis of faces.

    The network runs only if one of its outputs is named.
    Histograms are rounded to half precision, as in training, so that both see the same numbers.
    """
    found: dict[str, Floats] = {}
    if (network := pipeline.network) and not set(network.outputs).isdisjoint(names):
        found = {n: values for n, values in network.describe(face.colour).items() if n in names}
    if pipeline.encoder and "patches" in names:
        found["patches"] = pipeline.encoder.patches(face.grey)
    if grids := [name for name in names if name in GRIDS]:
        halves = lbp_bins(face.grey), lbp_bins(face.grey[:, ::-1])
        for name in grids:
            left, right = (GRIDS[name].histograms(bins) for bins in halves)
            found[name] = ((left + right) / 2).reshape(-1, left.shape[-1]).astype(np.float16)
    if "information" in found:
        most = np.float32(most_information(face.grey, face.quality.pitch))
        found["information"] = np.minimum(found["information"], most)
    if "information" in names:
        found.setdefault("information", np.ones(1, np.float32))
    if "quality" in names:
        found["quality"] = np.array([*vars(face.quality).values()][:6], np.float32)
    return found


def stacked(faces: Sequence[Descriptors]) -> Descriptors:
    """Join what `describe` gave for each of several faces, with one row a face."""
    return {name: np.stack([each[name] for each in faces]) for name in faces[0]}
