"""The values of fields that the files of earlier formats lack. Each keeps a score as it was."""

from gaussianface.methods.codebook import FeatureExtractor, PatchClassifier
from gaussianface.methods.damage_aware import Allowance
from gaussianface.methods.damage_model import DamageModel
from gaussianface.methods.whole_face import WholeFace

ABSENT_FIELDS: dict[type, dict[str, float]] = {
    Allowance: {"copy_gain": 0.0},
    DamageModel: {"starts": 0.0},
    FeatureExtractor: {"similarity_weight": 0.0},
    PatchClassifier: {"terms": 0},
    WholeFace: {"unit_length": True},
}
