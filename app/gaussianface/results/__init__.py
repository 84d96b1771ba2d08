"""The reply types, in Python and as JSON. They need pydantic alone, so the client can use them."""

from gaussianface.results.base import Result
from gaussianface.results.faces import Box, Face, FaceChoice, FacePair, Landmarks, Quality
from gaussianface.results.model_card import MethodCard, ModelCard
from gaussianface.results.verdicts import HeatMap, Judgement, Verdict

__all__ = [
    "Box",
    "Face",
    "FaceChoice",
    "FacePair",
    "HeatMap",
    "Judgement",
    "Landmarks",
    "MethodCard",
    "ModelCard",
    "Quality",
    "Result",
    "Verdict",
]
