"""The reply types, in Python and as JSON. They need pydantic alone, so the client can use them."""

from gaussianface.results.base import Result
from gaussianface.results.faces import Box, Face, FaceChoice, FacePair, Landmarks, Quality
from gaussianface.results.liveness import Frames, Liveness
from gaussianface.results.model_card import MethodCard, ModelCard
from gaussianface.results.verdicts import HeatMap, Judgement, Verdict

__all__ = [
    "Box",
    "Face",
    "FaceChoice",
    "FacePair",
    "Frames",
    "HeatMap",
    "Judgement",
    "Landmarks",
    "Liveness",
    "MethodCard",
    "ModelCard",
    "Quality",
    "Result",
    "Verdict",
]
