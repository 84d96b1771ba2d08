"""Compute the descriptors that methods ask for by name.

"cells" and "quadrants" are LBP histograms of shape (windows, bins). "embedding" is the network's
output, of unit length. "quality" holds the first six fields of `Quality` in order.

"information" is as in `Quality`, of shape (1,), or 1 if the network does not tell it. One that does
also gives "regions": a row for each part of a 6 x 5 grid on the face, adding up to the embedding.
"""

from collections.abc import Collection, Mapping
from dataclasses import astuple
from typing import TypeAlias

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.features.lbp import Grid, lbp_bins, quadrant_grid
from gaussianface.features.network import Network
from gaussianface.imaging.aligned_face import AlignedFace

Descriptors: TypeAlias = Mapping[str, Floats]
"""Arrays by name, each with one row a face."""

# Both grids cover the left half of the crop: each window is averaged with its mirror image.
GRIDS = {
    "cells": Grid(side=12, stride=9, rows=16, columns=7),
    # Every sixth of the paper's patches each way, which still covers each pixel four times.
    "quadrants": quadrant_grid(stride=12, rows=11, columns=5),
}


def describe(face: AlignedFace, names: Collection[str], network: Network | None) -> Descriptors:
    """The named descriptors of one face, without the leading axis of faces.

    Histograms are rounded to half precision, as in training, so that both see the same numbers.
    """
    found = {name: face.described[name] for name in names if name in face.described}
    if grids := [name for name in names if name in GRIDS]:
        halves = lbp_bins(face.grey), lbp_bins(face.grey[:, ::-1])
        for name in grids:
            left, right = (GRIDS[name].histograms(bins) for bins in halves)
            found[name] = ((left + right) / 2).reshape(-1, left.shape[-1]).astype(np.float16)
    if "embedding" in names and network and not face.described:
        found["embedding"] = network.embed(face.colour)
    if "information" in names and not face.described:
        found["information"] = np.ones(1, np.float32)
    if "quality" in names:
        found["quality"] = np.array(astuple(face.quality)[:6], np.float32)
    return found
