"""From photos to templates: of one face, of every face, or of one face over several frames."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import InvalidRequestError, LivenessUnavailableError, NoFaceError
from gaussianface.features.descriptors import Descriptors, describe
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.decode import ImageSource
from gaussianface.imaging.detected_face import NO_FACE, DetectedFace, check_choice
from gaussianface.imaging.detected_photo import DetectedPhoto, decode_and_detect
from gaussianface.liveness.model import LivenessModel
from gaussianface.methods import pooling
from gaussianface.methods.base import Method
from gaussianface.models.bundle import Bundle
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.replies import face_reply
from gaussianface.results import Face, FaceChoice
from gaussianface.results.liveness import DIFFERENT_PEOPLE, MAX_FRAMES, Frames, Liveness


class Sighting(NamedTuple):
    """One face in one photo. Its crops and its liveness score come from the same pixels."""

    aligned: AlignedFace
    face: Face
    alone: bool
    liveness_score: float | None
    """None if no check was asked for."""


class FaceTemplate(NamedTuple):
    """One face as a method compares it, with what a reply says about it. It holds no pixels."""

    template: Floats
    """The method's numbers for this face, with a leading axis of length 1."""
    face: Face
    warnings: list[str]
    """The face's own, and `multiple_faces` and `different_people` where they apply."""
    in_frames: list[Face | None]
    """The face in each frame that was sent, or None where there is none."""
    frames: Frames | None = None
    liveness: Liveness | None = None

    @property
    def denial(self) -> str | None:
        """The decision that this face gets whatever its score, if any."""
        if self.liveness is not None and not self.liveness.live:
            return "not_live"
        return "no_match" if DIFFERENT_PEOPLE in self.warnings else None


class FaceReader:
    """Reads photos with one bundle's models and, where `liveness` is true, checks each face."""

    def __init__(self, bundle: Bundle, liveness_model: LivenessModel | None) -> None:
        self.finder = bundle.pipeline.finder()
        self._pipeline, self._liveness_model = bundle.pipeline, liveness_model

    def chosen_face(self, image: ImageSource, choice: FaceChoice, liveness: bool) -> Sighting:
        checker = self._checker() if liveness else None
        detected = decode_and_detect(image, self.finder, choice)
        return self._sighting(detected, detected.choose(choice), checker)

    def every_face(self, image: ImageSource, limit: int | None, liveness: bool) -> list[Sighting]:
        """The `limit` largest faces, largest first."""
        if limit is not None and limit < 1:
            raise InvalidRequestError("Ask for one face or more.", "limit")
        checker = self._checker() if liveness else None
        detected = decode_and_detect(image, self.finder)
        return [self._sighting(detected, face, checker) for face in detected.faces[:limit]]

    def frames(
        self, images: Sequence[ImageSource], choice: FaceChoice, liveness: bool
    ) -> list[Sighting | None]:
        """The chosen face of each frame, or None. Raises unless some frame has one."""
        if not 1 <= len(images) <= MAX_FRAMES:
            raise InvalidRequestError(f"Send from 1 to {MAX_FRAMES} frames.")
        found: list[Sighting | None] = []
        for image in images:
            try:
                found.append(self.chosen_face(image, check_choice(choice), liveness))
            except NoFaceError:
                found.append(None)
        if not any(found):
            raise NoFaceError(NO_FACE)
        return found

    def template(self, frames: Sequence[Sighting | None], method: Method) -> FaceTemplate:
        """One template from the frames of a try. Frames that failed a liveness check add nothing.

        The try is live if most of its faces are, so that more frames give a print no more chances.
        """
        numbers, seen = zip(*((n, each) for n, each in enumerate(frames) if each), strict=True)
        scores = [each.liveness_score for each in seen if each.liveness_score is not None]
        threshold = self._checker().recipe.threshold if scores else 0
        passed = np.array(scores or [1] * len(seen)) >= threshold
        with timed("describe"):
            template, best, one_person = self._pool(seen, passed, method)
        face = seen[best].face
        warnings = face.warnings + ["multiple_faces"] * any(not each.alone for each in seen)
        warnings += [DIFFERENT_PEOPLE] * (not one_person)
        used = Frames(sent=len(frames), used=int(passed.sum()), best=numbers[best])
        counts, liveness = used if len(frames) > 1 else None, None
        if scores:
            liveness = Liveness(
                live=one_person and median_low(scores) >= threshold,
                score=median_low(scores),
                threshold=threshold,
                face=face,
                warnings=sorted(warnings),
                frames=counts,
            )
        in_frames = [each.face if each else None for each in frames]
        return FaceTemplate(template, face, warnings, in_frames, counts, liveness)

    def descriptors(self, faces: Sequence[AlignedFace], names: Sequence[str]) -> Descriptors:
        described = [describe(face, names, self._pipeline.network) for face in faces]
        return {name: np.stack([each[name] for each in described]) for name in described[0]}

    def _pool(
        self, seen: Sequence[Sighting], passed: Floats, method: Method
    ) -> tuple[Floats, int, bool]:
        """The template, the clearest of its frames, and whether all frames show one person."""
        faces = [each.aligned for each in seen]
        if len(faces) == 1:
            return method.templates(self.descriptors(faces, method.needs)), 0, True
        descriptors = self.descriptors(faces, [*method.needs, "quality"])
        group = (passed if passed.any() else ~passed)[None]
        return (
            method.templates(pooling.pooled(method, descriptors, group)),
            pooling.clearest(descriptors, group)[0],
            pooling.show_one_person(method, descriptors),
        )

    def _checker(self) -> LivenessModel:
        if self._liveness_model is None:
            raise LivenessUnavailableError
        return self._liveness_model

    def _sighting(
        self, detected: DetectedPhoto, face: DetectedFace, checker: LivenessModel | None
    ) -> Sighting:
        with timed("align"):
            aligned = self._pipeline.align(detected.photo, face)
        score = None
        if checker:
            with timed("liveness"):
                score = checker.score(detected.photo.pixels, face)
        reply = face_reply(face, aligned.quality, detected.photo)
        return Sighting(aligned, reply, len(detected.faces) == 1, score)
