"""The methods by their public names, and the parts that several of them share."""

from gaussianface.methods.base import Method
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.local_metrics import DecorrelatedPatchMetric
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
    DecorrelatedPatchMetric: "steadied-patch-metric.npz",
    FeatureExtractor: "codebook.npz",
    Cohort: "cohort.npz",
}
