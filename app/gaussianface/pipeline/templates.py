"""Combine any number of observations of one face into its template. These functions are pure."""

from collections.abc import Sequence
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.decision.vetoes import Probe, copies_of_prints
from gaussianface.features.descriptors import stacked
from gaussianface.methods import pooling
from gaussianface.methods.base import Method
from gaussianface.methods.poorness import clearest
from gaussianface.pipeline.observations import Observation
from gaussianface.results import Face
from gaussianface.results.liveness import DIFFERENT_PEOPLE, Frames, Liveness


class FaceTemplate(NamedTuple):
    """One face as a method compares it, with what a reply says about it."""

    template: Floats
    """The method's numbers for this face, with a leading axis of length 1."""
    face: Face
    warnings: list[str]
    """The face's own, and `multiple_faces` and `different_people` where they apply."""
    in_frames: list[Face | None]
    """The face in each frame that was sent, or None where there is none."""
    frames: Frames | None = None
    liveness: Liveness | None = None
    overlooked_damage: float = 0.0
    """The mean of the frames', as in `Observation`."""

    @property
    def as_probe(self) -> Probe:
        return Probe(self.warnings, self.liveness, self.frames, self.overlooked_damage)

    @property
    def denial(self) -> str | None:
        return self.as_probe.denial

    def as_not_live(self) -> "FaceTemplate":
        if self.liveness is None:
            return self
        return self._replace(liveness=self.liveness.model_copy(update={"live": False}))


def descriptors_for(method: Method) -> set[str]:
    """The descriptors that observations need, so that `combine` can use them with this method."""
    return {*method.needs, "quality", "information"}


def combine(frames: Sequence[Observation | None], method: Method) -> FaceTemplate:
    """One template from the frames of a try. None stands for a frame without a face.

    At least one frame must have a face. Frames that failed a liveness check add nothing to the
    template. The try is live if most faces are, so that more frames give a print no more chances.
    """
    numbers, seen = zip(*((n, each) for n, each in enumerate(frames) if each), strict=True)
    checks = [each.liveness for each in seen if each.liveness]
    passed = np.array([each.score >= each.threshold for each in checks] or [True] * len(seen))
    descriptors = stacked([each.descriptors for each in seen])
    best, one_person = 0, True
    if len(seen) > 1:
        used = (passed if passed.any() else ~passed)[None]
        best = clearest(descriptors, used)[0]
        one_person = pooling.show_one_person(method, descriptors)
        descriptors = method.pool(descriptors, used)

    face = seen[best].face
    warnings = face.warnings + ["multiple_faces"] * any(not each.alone for each in seen)
    warnings += [DIFFERENT_PEOPLE] * (not one_person)
    counts, liveness = None, None
    if len(frames) > 1:
        counts = Frames(sent=len(frames), used=int(passed.sum()), best=numbers[best])
    if checks:
        score, threshold = median_low(checks)
        liveness = Liveness(
            live=one_person and score >= threshold,
            score=score,
            threshold=threshold,
            face=face,
            warnings=sorted(warnings),
            frames=counts,
        )
    in_frames = [each.face if each else None for each in frames]
    template, overlooked = method.templates(descriptors), fmean(x.overlooked_damage for x in seen)
    return FaceTemplate(template, face, warnings, in_frames, counts, liveness, overlooked)


def combine_each(seen: Sequence[Observation], method: Method) -> list[FaceTemplate]:
    """A template for each face of one photo."""
    faces = [combine([each], method) for each in seen]
    copies = copies_of_prints(
        [face.as_probe for face in faces],
        lambda a, b: method.compare(faces[a].template, faces[b].template).score.item(),
    )
    return [face.as_not_live() if n in copies else face for n, face in enumerate(faces)]


def same_face(a: Sequence[Face | None], b: Sequence[Face | None]) -> bool:
    """Whether two models chose one face in each frame: each one's nose is in the other's box."""
    pairs = [(x, y) for x, y in zip(a, b, strict=True) if x and y]
    return bool(pairs) and all(
        0 <= one.landmarks.nose[0] - other.box.x <= other.box.width
        and 0 <= one.landmarks.nose[1] - other.box.y <= other.box.height
        for one, other in [*pairs, *(pair[::-1] for pair in pairs)]
    )
