"""The methods' public names, and the classes and files in which a bundle keeps them."""

from gaussianface.features.descriptors import LBP
from gaussianface.methods.base import Method
from gaussianface.methods.codebook import FeatureExtractor
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.local_metrics import DecorrelatedPatchMetric, SummedMetric
from gaussianface.methods.normalised import Normalised
from gaussianface.methods.patch_metric import LocalMetric
from gaussianface.methods.patches import BcMethod, FeBcMethod, FeMethod
from gaussianface.methods.whole_face import (
    JointBayesianMethod,
    PlainFace,
    SummedFace,
    WeightedTerms,
    WholeFace,
)

METHOD_NAMES = ("jb", "2d-jb", "bc", "fe", "fe-bc", "fe-bc-net", "fused")
ON_NETWORK = {"fe-bc-net": "regions", "fused": "embedding"}
"""The methods that do not read LBP, each with the descriptor that it reads."""

CLASSES: tuple[type, ...] = (
    *(JointBayesianMethod, BcMethod, FeMethod, FeBcMethod, FusedMethod, Normalised),
    *(PlainFace, SummedFace, WeightedTerms, DecorrelatedPatchMetric, SummedMetric),
)
"""Those that a bundle's files may name."""

_SHARED = {Cohort: "cohort", WholeFace: "face", LocalMetric: "metric", FeatureExtractor: "codebook"}


def shared_files(method: Method) -> dict[type, str]:
    """The files of the parts that this method may share with others on the same features."""
    prefix = "" if LBP.isdisjoint(method.needs) else "lbp-"
    return {kind: f"{prefix}{name}.npz" for kind, name in _SHARED.items()}
