"""The methods by their public names, and the parts that several of them share."""

from collections.abc import Collection

from gaussianface.methods.base import Method
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.fused_by_quality import FusedByQuality
from gaussianface.methods.local_metrics import DecorrelatedPatchMetric
from gaussianface.methods.patch_metric import PatchMetric
from gaussianface.methods.patches import BcMethod, FeBcMethod, FeBcNetMethod, FeMethod
from gaussianface.methods.whole_face import JointBayesianMethod, WholeFace

METHODS: dict[str, type[Method]] = {
    "jb": JointBayesianMethod,
    "2d-jb": JointBayesianMethod,
    "bc": BcMethod,
    "fe": FeMethod,
    "fe-bc": FeBcMethod,
    "fe-bc-net": FeBcNetMethod,
    "fused": FusedMethod,
}

# A bundle stores each of these once, in the file named here. A subclass may stand for its parent.
SHARED_PARTS: dict[type, str] = {
    WholeFace: "whole-face.npz",
    PatchMetric: "patch-metric.npz",
    DecorrelatedPatchMetric: "steadied-patch-metric.npz",
    FeatureExtractor: "codebook.npz",
    Cohort: "cohort.npz",
}


def method_class(name: str, network_outputs: Collection[str]) -> type[Method]:
    """The class behind a public name. `fused` has another if the network gives no information."""
    if name == "fused" and "information" not in network_outputs:
        return FusedByQuality
    return METHODS[name]
