"""The heat map that explains a verdict: how well each patch of two aligned faces agrees."""

import numpy as np

from gaussianface.bundle import Bundle
from gaussianface.errors import InvalidRequestError
from gaussianface.features.descriptors import GRIDS, describe
from gaussianface.features.lbp import PATCH_SIDE
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.methods.patch_metric import PatchMetric
from gaussianface.methods.patches import OnPatches
from gaussianface.results import HeatMap

PATCH_COLUMNS = 5  # In the left half of the face. The right half mirrors them.


def patch_metric_of(bundle: Bundle) -> PatchMetric:
    """The patch metric that `bc`, `fe` and `fe-bc` share. Raises if the bundle has none of them."""
    for method in bundle.methods.values():
        if isinstance(method, OnPatches):
            return method.metric
    raise InvalidRequestError("A heat map needs a bundle with bc, fe or fe-bc.", "explain")


def heat_map(metric: PatchMetric, a: AlignedFace, b: AlignedFace) -> HeatMap:
    """Each patch's log likelihood ratio of one person against two, at its place in the crop."""
    quadrants = np.stack([describe(face, ["quadrants"], None)["quadrants"] for face in (a, b)])
    ratios = metric.similarities(*metric.project(quadrants)) + metric.models.constant
    half, stride = ratios.reshape(-1, PATCH_COLUMNS).astype(float), GRIDS["quadrants"].stride
    left = [column * stride for column in range(PATCH_COLUMNS)]
    right = [PAPER_FRAME.size[0] - PATCH_SIDE - x for x in reversed(left)]
    x, order = np.unique(left + right, return_index=True)
    return HeatMap(
        side=PATCH_SIDE,
        x=x.tolist(),
        y=[row * stride for row in range(len(half))],
        agreement=np.hstack([half, half[:, ::-1]])[:, order].round(2).tolist(),
    )
