"""Turn a frame into observations of its faces. Nothing after this step sees a pixel."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from gaussianface.arrays import Floats
from gaussianface.errors import LivenessUnavailableError, NoFaceError
from gaussianface.features.descriptors import describe
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.aligned_face import AlignedFace, align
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


class PreparedFace(NamedTuple):
    """One face, with all the work done that needs its whole photo."""

    found: DetectedFace
    aligned: AlignedFace
    full_size: tuple[int, int]
    reduction: float
    """These two are the `Photo`'s."""
    alone: bool
    liveness: LivenessScore | None
    turn: float


class Observer:
    """Runs the stages that read pixels, once each: decode, detect, align, describe and liveness."""

    def __init__(self, pipeline: FacePipeline, liveness_model: LivenessModel | None) -> None:
        self.finder, self.pose = pipeline.finder(), PoseNetwork(pipeline.pose_in_use)
        self._pipeline, self._liveness_model = pipeline, liveness_model

    def observe(
        self,
        image: ImageSource,
        selection: Selection,
        descriptors: Collection[str],
        liveness: bool = False,
    ) -> list[Observation]:
        """The selected faces with the named descriptors, largest first, or `NoFaceError`."""
        return self.describe(self.prepare(image, selection, liveness), selection, descriptors)

    def prepare(
        self, image: ImageSource, selection: Selection, liveness: bool
    ) -> list[PreparedFace]:
        """The first half of `observe`. It leaves no whole photo in memory."""
        if liveness and self._liveness_model is None:
            raise LivenessUnavailableError
        detected = decode_and_detect(image, self.finder, selection.choice)
        faces = [detected.choose(selection.choice)] if selection.choice else detected.faces
        if not faces:
            raise NoFaceError(NO_FACE)
        least = selection.least_confidence
        sure = [face for face in faces if round(face.confidence, CONFIDENCE_DECIMALS) >= least]
        # Some warnings come from the descriptor, so any face may turn out to be within the limit.
        limit = None if selection.without_warnings else selection.limit
        return [self.prepare_face(detected, face, liveness) for face in sure[:limit]]

    def describe(
        self, faces: list[PreparedFace], selection: Selection, names: Collection[str]
    ) -> list[Observation]:
        """The second half of `observe`."""
        # Generators, so that no face beyond the limit is described.
        observations = (self.describe_face(face, names) for face in faces)
        if selection.without_warnings:
            observations = (each for each in observations if not each.face.warnings)
        if not (selected := list(islice(observations, selection.limit))):
            raise NoFaceError(NONE_SELECTED)
        return selected

    def prepare_face(
        self, detected: DetectedPhoto, face: DetectedFace, liveness: bool, pose: Pose | None = None
    ) -> PreparedFace:
        """Pass the face's `pose` if it is known already."""
        photo, checker, score = detected.photo, self._liveness_model, None
        with timed("align"):
            pose = pose or self.pose.estimate(photo.pixels, face.landmarks)
            aligned = align(photo, face, self._pipeline.finder_models, pose.pitch)
        if liveness and checker:
            with timed("liveness"):
                score = LivenessScore(checker.score(photo.pixels, face), checker.recipe.threshold)
        alone = len(detected.faces) == 1
        return PreparedFace(
            face, aligned, photo.full_size, photo.reduction, alone, score, pose.turn
        )

    def describe_face(self, face: PreparedFace, names: Collection[str]) -> Observation:
        pipeline, quality, descriptors, overlooked = self._pipeline, face.aligned.quality, {}, 0.0
        if names:
            with timed("describe"):
                descriptors = dict(describe(face.aligned, names, pipeline))
        if "information" in names and "information" in pipeline.network_outputs:
            quality = replace(quality, information=descriptors["information"].item())
        elif "information" in names:
            overlooked = overlooked_damage(face.aligned)
        reply = face_reply(face.found, quality, face.full_size, face.reduction)
        return Observation(reply, descriptors, face.alone, face.liveness, face.turn, overlooked)
