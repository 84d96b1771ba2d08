"""The whole pipeline: find a face in each photo, align it, make its template, and compare."""

import os
from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.errors import InvalidRequestError, NoFaceError, blaming
from gaussianface.features.descriptors import describe
from gaussianface.features.lbp import patch_descriptors
from gaussianface.heat_map import heat_map, patch_metric_of
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import ImageSource, Photo
from gaussianface.imaging.detected_face import NO_FACE, DetectedFace, check_choice
from gaussianface.imaging.detected_photo import DetectedPhoto, decode_and_detect
from gaussianface.imaging.face_finder import Scan
from gaussianface.imaging.geometry import to_grey
from gaussianface.methods.base import Method
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.replies import face_reply, judge, model_card
from gaussianface.results import Face, FaceChoice, FacePair, HeatMap, Verdict
from gaussianface.timing import timed


class FaceTemplate(NamedTuple):
    """One face as a method compares it, with what a reply says about it. It holds no pixels."""

    template: Floats
    """The method's numbers for this face, with a leading axis of length 1."""
    face: Face
    warnings: list[str]
    """The face's own warnings, and `multiple_faces` if the photo shows others."""


class Verifier:
    """Compares faces with the models of one bundle. Safe to share between threads.

    Images are paths, the bytes of files, or uint8 arrays in grey, RGB or RGBA. Every fault in
    the input raises a `GaussianFaceError` with a `code`.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.card = model_card(bundle)
        self._bundle = bundle
        self._finder = bundle.pipeline.finder()

    @classmethod
    def load(cls, model: str | os.PathLike[str] = DEFAULT_BUNDLE) -> Self:
        """`model` is a shipped bundle's name, or a bundle's folder."""
        return cls(Bundle.load(model))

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
    ) -> Verdict:
        """Whether two photos show one person, at the false-match rate `fmr`.

        `faces` picks the one face to use in each photo. `faces_a` and `faces_b` override it for
        one side. `explain` adds a heat map of the patches that agree.
        """
        method = self._checked_method(method, fmr)
        choice_a = check_choice(faces) if faces_a is None else check_choice(faces_a, "faces_a")
        choice_b = check_choice(faces) if faces_b is None else check_choice(faces_b, "faces_b")
        patches = patch_metric_of(self._bundle) if explain else None
        with blaming("image_a"):
            first, first_crop = self._read_one(a, method, choice_a)
        with blaming("image_b"):
            second, second_crop = self._read_one(b, method, choice_b)
        with timed("compare"):
            heat = heat_map(patches, first_crop, second_crop) if patches else None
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
    ) -> list[Verdict]:
        """Compare one face of `a` with each of the `limit` largest of `b`, largest first.

        `fmr` holds for each verdict alone, so a group of n strangers gives some match up to n
        times as often. A photo without a face is an error, on either side.
        """
        method = self._checked_method(method, fmr)
        with blaming("image_a"):
            first, _ = self._read_one(a, method, check_choice(faces_a, "faces_a"))
        with blaming("image_b"):
            if not (others := self._read_all(b, method, limit)):
                raise NoFaceError(NO_FACE)
        with timed("compare"):
            return [self._compare(first, other, method, fmr) for other in others]

    def read(self, image: ImageSource, *, method: str, faces: FaceChoice) -> FaceTemplate:
        """The template of the one face that `faces` picks."""
        with blaming("image"):
            return self._read_one(image, self._checked_method(method), faces)[0]

    def read_all(
        self, image: ImageSource, *, method: str | None = None, limit: int | None = None
    ) -> list[FaceTemplate]:
        """The templates of the `limit` largest faces, largest first; empty if there is no face."""
        with blaming("image"):
            return self._read_all(image, self._checked_method(method), limit)

    def detect(self, image: ImageSource) -> list[Face]:
        """Every face, largest first."""
        with blaming("image"):
            photo, faces = decode_and_detect(image, self._finder)
        return [face_reply(face, AlignedFace.cut(photo, face).quality, photo) for face in faces]

    def align(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Pixels:
        """The aligned face in RGB, of shape (150, 120, 3)."""
        with blaming("image"):
            detected = decode_and_detect(image, self._finder, faces)
            return PAPER_FRAME.cut(detected.photo.pixels, detected.choose(faces).landmarks)

    def features(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Floats:
        """The LBP descriptor of each patch, float32 of shape (63, 48, 708)."""
        return patch_descriptors(to_grey(self.align(image, faces=faces)))

    def warm_up(self) -> None:
        """Run every stage once, so that the first request is as quick as the rest."""
        noise = np.random.default_rng(0).integers(0, 256, (150, 120, 3), np.uint8)
        self._finder.find(noise, [Scan(1.0)])
        face = AlignedFace.cut(Photo(noise), DetectedFace(PAPER_FRAME.landmarks, score=0))
        for method in self._bundle.methods.values():
            template = self._template(face, method)
            method.compare(template, template)

    def _checked_method(self, method: str | None, fmr: float | None = None) -> str:
        """The method's name. Refuses an unknown one, or a rate that it does not support."""
        name = self.card.default_method if method is None else method
        if name not in self.card.methods:
            raise InvalidRequestError(f"Choose one of {', '.join(self.card.methods)}.", "method")
        if fmr is not None:
            self._bundle.calibrations[name].threshold(fmr)
        return name

    def _read_one(
        self, image: ImageSource, method: str, choice: FaceChoice
    ) -> tuple[FaceTemplate, AlignedFace]:
        detected = decode_and_detect(image, self._finder, choice)
        return self._read_face(detected, detected.choose(choice), method)

    def _read_all(self, image: ImageSource, method: str, limit: int | None) -> list[FaceTemplate]:
        if limit is not None and limit < 1:
            raise InvalidRequestError("Ask for one face or more.", "limit")
        detected = decode_and_detect(image, self._finder)
        return [self._read_face(detected, face, method)[0] for face in detected.faces[:limit]]

    def _read_face(
        self, detected: DetectedPhoto, face: DetectedFace, method: str
    ) -> tuple[FaceTemplate, AlignedFace]:
        with timed("align"):
            aligned = AlignedFace.cut(detected.photo, face)
        with timed("describe"):
            template = self._template(aligned, self._bundle.methods[method])
        reply = face_reply(face, aligned.quality, detected.photo)
        warnings = reply.warnings + ["multiple_faces"] * (len(detected.faces) > 1)
        return FaceTemplate(template, reply, warnings), aligned

    def _template(self, face: AlignedFace, method: Method) -> Floats:
        descriptors = describe(face, method.needs, self._bundle.pipeline.network)
        return method.templates({name: array[None] for name, array in descriptors.items()})

    def _compare(
        self, a: FaceTemplate, b: FaceTemplate, method: str, fmr: float, heat: HeatMap | None = None
    ) -> Verdict:
        # A fixed order makes even the rounding the same when the photos are swapped.
        templates = sorted([a.template, b.template], key=np.ndarray.tobytes)
        latent = self._bundle.methods[method].compare(*templates)
        calibration = self._bundle.calibrations[method]
        return Verdict(
            **judge(latent, calibration.threshold(fmr), calibration),
            fmr=fmr,
            method=method,
            model=self.card.id,
            faces=FacePair(a=a.face, b=b.face),
            warnings=sorted({*a.warnings, *b.warnings}),
            heat_map=heat,
        )
