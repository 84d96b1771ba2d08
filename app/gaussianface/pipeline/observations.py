"""Turn a frame into observations of its faces. Nothing after this step sees a pixel."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from gaussianface.arrays import Floats
from gaussianface.errors import LivenessUnavailableError, NoFaceError
from gaussianface.features.descriptors import describe
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.aligned_face import align
from gaussianface.imaging.decode import ImageSource
from gaussianface.imaging.detected_face import NO_FACE, DetectedFace
from gaussianface.imaging.detected_photo import DetectedPhoto, decode_and_detect
from gaussianface.legacy.overlooked_damage import overlooked_damage
from gaussianface.liveness.model import LivenessModel
from gaussianface.liveness.pose import Pose, PoseNetwork
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.replies import CONFIDENCE_DECIMALS, face_reply
from gaussianface.pipeline.selection import Selection
from gaussianface.results import Face

NONE_SELECTED = "No face was found that is as clear as the request asks for."


class LivenessScore(NamedTuple):
    score: float
    threshold: float


class Observation(NamedTuple):
    """One face in one frame. Its descriptors and its liveness score come from the same pixels."""

    face: Face
    descriptors: dict[str, Floats]
    """By name, as `features.descriptors.describe` gives them."""
    alone: bool
    """Whether the frame shows no other face."""
    liveness: LivenessScore | None
    """None if no check was asked for."""
    turn: float
    """As in `Pose`."""
    overlooked_damage: float
    """As `overlooked_damage` gives it, or 0 if the bundle allows for damage itself."""


class Observer:
    """Runs the stages that read pixels, once each: decode, detect, align, describe and liveness."""

    def __init__(self, pipeline: FacePipeline, liveness_model: LivenessModel | None) -> None:
        self.finder, self.pose = pipeline.finder(), PoseNetwork.load(pipeline.pose)
        self._pipeline, self._liveness_model = pipeline, liveness_model

    def observe(
        self,
        image: ImageSource,
        selection: Selection,
        descriptors: Collection[str],
        liveness: bool = False,
    ) -> list[Observation]:
        """The selected faces with the named descriptors, largest first, or `NoFaceError`."""
        if liveness and self._liveness_model is None:
            raise LivenessUnavailableError
        detected = decode_and_detect(image, self.finder, selection.choice)
        faces = [detected.choose(selection.choice)] if selection.choice else detected.faces
        # Generators, so that no face beyond the limit is aligned or described.
        observations = (
            self.observe_face(detected, face, descriptors, liveness)
            for face in faces
            if round(face.confidence, CONFIDENCE_DECIMALS) >= selection.least_confidence
        )
        if selection.without_warnings:
            observations = (each for each in observations if not each.face.warnings)
        if not (selected := list(islice(observations, selection.limit))):
            raise NoFaceError(NONE_SELECTED if faces else NO_FACE)
        return selected

    def observe_face(
        self,
        detected: DetectedPhoto,
        face: DetectedFace,
        names: Collection[str],
        liveness: bool,
        pose: Pose | None = None,
    ) -> Observation:
        """Pass the face's `pose` if it is known already."""
        pipeline, checker, score = self._pipeline, self._liveness_model, None
        with timed("align"):
            pose = pose or self.pose.estimate(detected.photo.pixels, face.landmarks)
            aligned = align(detected.photo, face, pipeline.finder_models, pose.pitch)
        quality, descriptors, overlooked = aligned.quality, {}, 0.0
        if names:
            with timed("describe"):
                descriptors = dict(describe(aligned, names, pipeline))
        if "information" in names and "information" in pipeline.network_outputs:
            quality = replace(quality, information=descriptors["information"].item())
        elif "information" in names:
            overlooked = overlooked_damage(aligned)
        if liveness and checker:
            with timed("liveness"):
                value = checker.score(detected.photo.pixels, face)
            score = LivenessScore(value, checker.recipe.threshold)
        reply = face_reply(face, quality, detected.photo)
        alone = len(detected.faces) == 1
        return Observation(reply, descriptors, alone, score, pose.turn, overlooked)
