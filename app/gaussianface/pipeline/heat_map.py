"""The heat map that explains a verdict: where on two aligned faces the method found evidence."""

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import InvalidRequestError
from gaussianface.features import lbp_encoder
from gaussianface.features.descriptors import GRIDS, stacked
from gaussianface.features.lbp import PATCH_SIDE, Grid
from gaussianface.features.network import REGION_COLUMNS, REGION_ROWS
from gaussianface.gp.posterior import Latent
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.methods.base import Method
from gaussianface.methods.patch_metric import PatchMetric
from gaussianface.methods.patches import OnPatches
from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.observations import Observation
from gaussianface.results import HeatMap

PATCHES = Grid(PATCH_SIDE, GRIDS["quadrants"].stride, rows=11, columns=5)
LOG_ODDS_A_SCORE = 1.6  # The slope at even odds. A straight line keeps the places additive.
# Where the network's regions lie on the paper's crop.
REGIONS, FIRST_REGION = Grid(22, 22, REGION_ROWS, REGION_COLUMNS), (5, 7)


def explainer(bundle: Bundle, name: str) -> Method | PatchMetric:
    """The chosen method. If its network has no regions, LBP's patches stand in for it."""
    chosen, outputs = bundle.methods[name], bundle.pipeline.network_outputs
    if "embedding" not in chosen.needs or "regions" in outputs:
        return chosen
    for method in bundle.methods.values():
        if isinstance(inner := method.without_allowance, OnPatches):
            return inner.metric if isinstance(inner.metric, PatchMetric) else method
    raise InvalidRequestError("A heat map needs a bundle with bc, fe or fe-bc.", "explain")


def descriptors_to_explain(method: Method | PatchMetric) -> set[str]:
    """The descriptors that `heat_map` reads."""
    return {"quadrants"} if isinstance(method, PatchMetric) else {*method.needs, "regions"}


def heat_map(method: Method | PatchMetric, a: Observation, b: Observation) -> HeatMap:
    """For each place, the log odds if the whole face agreed as that place does.

    The part of the score that belongs to no place is spread evenly over all of them. So the mean
    over the places is proportional to the verdict's score.
    """
    if isinstance(method, PatchMetric):
        quadrants = stacked([a.descriptors, b.descriptors])["quadrants"]
        ratios = method.similarities(*method.project(quadrants)) + method.models.constant
        return _mirrored(ratios.astype(float), PATCHES)
    first, second = stacked([a.descriptors]), stacked([b.descriptors])
    shares = method.evidence(first, second).astype(float)
    mean, variance = method.compare(method.templates(first), method.templates(second))
    odds = LOG_ODDS_A_SCORE * Latent(mean + len(shares) * (shares - shares.mean()), variance).score
    if "cells" in method.needs:
        return _mirrored(odds, GRIDS["cells"])
    if "quadrants" in method.needs:
        return _mirrored(odds, PATCHES)
    if "patches" in method.needs:
        return _whole(odds, lbp_encoder.PATCHES, 0, lbp_encoder.TOP)
    return _whole(odds, REGIONS, *FIRST_REGION)


def _whole(odds: Floats, grid: Grid, left: int, top: int) -> HeatMap:
    return HeatMap(
        side=grid.side,
        x=[left + column * grid.stride for column in range(grid.columns)],
        y=[top + row * grid.stride for row in range(grid.rows)],
        agreement=odds.reshape(grid.rows, -1).round(2).tolist(),
    )


def _mirrored(odds: Floats, grid: Grid) -> HeatMap:
    """`grid` covers the left half of the face, and the right half mirrors it."""
    half, left = odds.reshape(grid.rows, grid.columns), np.arange(grid.columns) * grid.stride
    x, order = np.unique([*left, *(PAPER_FRAME.size[0] - grid.side - left)], return_index=True)
    return HeatMap(
        side=grid.side,
        x=x.tolist(),
        y=[row * grid.stride for row in range(grid.rows)],
        agreement=np.tile(half, 2)[:, order].round(2).tolist(),
    )
