"""The methods by their public names, and the parts that several of them share."""

from gaussianface.methods.base import Method
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.informed import InformedMethod
from gaussianface.methods.local_metrics import SteadiedPatchMetric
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
INFORMED_METHODS: dict[str, type[Method]] = {"fused": InformedMethod}

# A bundle stores each of these once, in the file named here. A subclass may stand for its parent.
SHARED_PARTS: dict[type, str] = {
    WholeFace: "whole-face.npz",
    PatchMetric: "patch-metric.npz",
    SteadiedPatchMetric: "steadied-patch-metric.npz",
    FeatureExtractor: "codebook.npz",
    Cohort: "cohort.npz",
}


def method_class(name: str, informed: bool) -> type[Method]:
    """The class for a public name, given whether the bundle's network tells `information`."""
    return (METHODS | INFORMED_METHODS if informed else METHODS)[name]
