"""The arrays that files of formats 1 to 3 lack. Each value keeps a score as it was.

Those formats name neither a part's class nor the file that holds a shared part.
"""

from collections.abc import Collection

from gaussianface.legacy.methods.damage_aware import DamageAware
from gaussianface.legacy.methods.first_patch_metric import FirstPatchMetric
from gaussianface.legacy.methods.fused_by_quality import FusedByQuality
from gaussianface.legacy.methods.layered_fused import LayeredFused

CLASSES = (DamageAware, FirstPatchMetric, FusedByQuality, LayeredFused)


def method_file(name: str, files: Collection[str]) -> str:
    """The file from which a method is unpacked. An allowance for damage had a file of its own."""
    return f"{name} with damage" if f"{name}.damage.npz" in files else f"{name}.npz"


def absent_arrays(files: Collection[str], has_information: bool) -> dict[str, dict[str, object]]:
    """By file, and then by the array's name."""
    metric = "patch-metric.npz" if "patch-metric.npz" in files else "steadied-patch-metric.npz"
    whole_face = {"class": "JointBayesianMethod", "whole_face": "whole-face.npz"}
    on_codebook = {"metric": metric, "extractor": "codebook.npz"}
    methods: dict[str, dict[str, object]] = {
        "jb": {**whole_face},
        "2d-jb": {**whole_face},
        "bc": {"class": "BcMethod", "metric": metric},
        "fe": {"class": "FeMethod", **on_codebook},
        "fe-bc": {"class": "FeBcMethod", **on_codebook},
        "fe-bc-net": {
            "class": "FeBcMethod",
            "metric.class": "SummedMetric",
            "metric.reads": "regions",
        },
        "fused": {
            "class": "LayeredFused" if has_information else "FusedByQuality",
            "similarity.cohort": "cohort.npz",
            "damage.starts": 0.0,
        },
    }
    absent: dict[str, dict[str, object]] = {
        "whole-face.npz": {"class": "PlainFace", "unit_length": True},
        "patch-metric.npz": {"class": "FirstPatchMetric"},
        "steadied-patch-metric.npz": {"class": "DecorrelatedPatchMetric"},
        "codebook.npz": {"similarity_weight": 0.0, "codebook.classifier.terms": 0},
    }
    for name, arrays in methods.items():
        own, damage = f"{name}.npz", f"{name}.damage.npz"
        absent[own], absent[damage] = arrays, {"copy_gain": 0.0, "damage.starts": 0.0}
        absent[method_file(name, [damage])] = {
            "class": "DamageAware",
            "inner": own,
            "allowance": damage,
        }
    return absent
