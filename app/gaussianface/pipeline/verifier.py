"""The whole pipeline: find a face in each photo, align it, make its template, and compare."""

import os
from collections.abc import Sequence
from typing import Self, TypeAlias

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import InvalidRequestError, NoFaceError, blaming
from gaussianface.features.lbp import patch_descriptors
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import ImageSource, Photo
from gaussianface.imaging.detected_face import NO_FACE, DetectedFace, check_choice
from gaussianface.imaging.detected_photo import decode_and_detect
from gaussianface.imaging.geometry import to_grey
from gaussianface.liveness.model import DEFAULT_LIVENESS, LivenessModel, load_if_any
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.models.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.heat_map import explainer, heat_map
from gaussianface.pipeline.reading import FaceReader, FaceTemplate, Sighting
from gaussianface.pipeline.replies import judge, model_card
from gaussianface.results import Face, FaceChoice, FacePair, HeatMap, Liveness, Verdict

OneOrMore: TypeAlias = ImageSource | list[ImageSource] | tuple[ImageSource, ...]


class Verifier:
    """Compares faces with the models of one bundle. Safe to share between threads.

    Images are paths, the bytes of files, or uint8 arrays in grey, RGB or RGBA. Every fault in
    the input raises a `GaussianFaceError` with a `code`.
    """

    def __init__(self, bundle: Bundle, liveness_model: LivenessModel | None = None) -> None:
        self.card = model_card(bundle, liveness_model)
        self.liveness_model = liveness_model
        self._bundle, self._reader = bundle, FaceReader(bundle, liveness_model)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = DEFAULT_BUNDLE,
        liveness_model: str | os.PathLike[str] | None = DEFAULT_LIVENESS,
    ) -> Self:
        """Each argument is a shipped model's name, or a folder."""
        return cls(Bundle.load(model), load_if_any(liveness_model))

    def verify(
        self,
        a: ImageSource,
        b: ImageSource,
        *,
        method: str | None = None,
        fmr: float = DEFAULT_FMR,
        faces: FaceChoice = "largest",
        faces_a: FaceChoice | None = None,
        faces_b: FaceChoice | None = None,
        explain: bool = False,
        liveness: bool = False,
    ) -> Verdict:
        """Whether two photos show one person, at the false-match rate `fmr`.

        `faces` picks the one face to use in each photo. `faces_a` and `faces_b` override it for
        one side. `explain` adds a heat map of the patches that agree. `liveness` checks that the
        face in `b` is live.
        """
        method = self._checked_method(method, fmr)
        choice_a = check_choice(faces) if faces_a is None else check_choice(faces_a, "faces_a")
        choice_b = check_choice(faces) if faces_b is None else check_choice(faces_b, "faces_b")
        explaining = explainer(self._bundle, method) if explain else None
        with blaming("image_a"):
            seen_a = self._reader.chosen_face(a, choice_a, liveness=False)
        with blaming("image_b"):
            seen_b = self._reader.chosen_face(b, choice_b, liveness)
        first, second = (self._template([each], method) for each in (seen_a, seen_b))
        with timed("compare"):
            heat = heat_map(explaining, seen_a.aligned, seen_b.aligned) if explaining else None
            return self._compare(first, second, method, fmr, heat)

    def verify_each(
        self,
        a: ImageSource,
        b: ImageSource,
        *,
        method: str | None = None,
        fmr: float = DEFAULT_FMR,
        faces_a: FaceChoice = "largest",
        limit: int | None = None,
        liveness: bool = False,
    ) -> list[Verdict]:
        """Compare one face of `a` with each of the `limit` largest of `b`, largest first.

        `fmr` holds for each verdict alone, so a group of n strangers gives some match up to n
        times as often. A photo without a face is an error, on either side.
        """
        method = self._checked_method(method, fmr)
        with blaming("image_a"):
            seen = self._reader.chosen_face(a, check_choice(faces_a, "faces_a"), liveness=False)
        with blaming("image_b"):
            if not (found := self._reader.every_face(b, limit, liveness)):
                raise NoFaceError(NO_FACE)
        first, *others = (self._template([each], method) for each in (seen, *found))
        with timed("compare"):
            return [self._compare(first, other, method, fmr) for other in others]

    def liveness(self, image: OneOrMore, *, faces: FaceChoice = "largest") -> Liveness:
        """Whether a photo, or a list of up to five frames, shows a live face."""
        checked = self.read(image, faces=faces, liveness=True).liveness
        assert checked is not None
        return checked

    def read(
        self,
        image: OneOrMore,
        *,
        method: str | None = None,
        faces: FaceChoice = "largest",
        liveness: bool = False,
    ) -> FaceTemplate:
        """The template of the face that `faces` picks, in one photo or over a list of frames."""
        method, images = (
            self._checked_method(method),
            image if isinstance(image, list | tuple) else [image],
        )
        with blaming("image"):
            return self._template(self._reader.frames(images, faces, liveness), method)

    def read_all(
        self,
        image: ImageSource,
        *,
        method: str | None = None,
        limit: int | None = None,
        liveness: bool = False,
    ) -> list[FaceTemplate]:
        """The templates of the `limit` largest faces, largest first; empty if there is no face."""
        method = self._checked_method(method)
        with blaming("image"):
            found = self._reader.every_face(image, limit, liveness)
        return [self._template([each], method) for each in found]

    def detect(self, image: ImageSource) -> list[Face]:
        """Every face, largest first."""
        with blaming("image"):
            return [each.face for each in self._reader.every_face(image, None, liveness=False)]

    def align(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Pixels:
        """The aligned face in RGB, of shape (150, 120, 3)."""
        with blaming("image"):
            detected = decode_and_detect(image, self._reader.finder, faces)
            return PAPER_FRAME.cut(detected.photo.pixels, detected.choose(faces).landmarks)

    def features(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Floats:
        """The LBP descriptor of each patch, float32 of shape (63, 48, 708)."""
        return patch_descriptors(to_grey(self.align(image, faces=faces)))

    def warm_up(self) -> None:
        """Run every stage once, so that the first request is as quick as the rest."""
        noise = np.random.default_rng(0).integers(0, 256, (150, 120, 3), np.uint8)
        self._reader.finder.find_in_crop(noise)
        face = self._bundle.pipeline.align(
            Photo(noise), DetectedFace(PAPER_FRAME.landmarks, score=0)
        )
        for method in self._bundle.methods.values():
            template = method.templates(self._reader.descriptors([face], method.needs))
            method.compare(template, template)

    def _checked_method(self, method: str | None, fmr: float | None = None) -> str:
        """The method's name. Refuses an unknown one, or a rate that it does not support."""
        name = self.card.default_method if method is None else method
        if name not in self.card.methods:
            raise InvalidRequestError(f"Choose one of {', '.join(self.card.methods)}.", "method")
        if fmr is not None:
            self._bundle.calibrations[name].threshold(fmr)
        return name

    def _template(self, frames: Sequence[Sighting | None], method: str) -> FaceTemplate:
        return self._reader.template(frames, self._bundle.methods[method])

    def _compare(
        self, a: FaceTemplate, b: FaceTemplate, method: str, fmr: float, heat: HeatMap | None = None
    ) -> Verdict:
        # A fixed order makes even the rounding the same when the photos are swapped.
        templates = sorted([a.template, b.template], key=np.ndarray.tobytes)
        latent = self._bundle.methods[method].compare(*templates)
        calibration = self._bundle.calibrations[method]
        return Verdict(
            **judge(latent, calibration.threshold(fmr), calibration, b.denial),
            fmr=fmr,
            method=method,
            model=self.card.id,
            faces=FacePair(a=a.face, b=b.face),
            warnings=sorted({*a.warnings, *b.warnings}),
            liveness=b.liveness,
            heat_map=heat,
        )
