"""The pipeline from two photos to a verdict."""

import os
from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.errors import InvalidRequestError, blaming
from gaussianface.features.descriptors import describe
from gaussianface.features.lbp import patch_descriptors
from gaussianface.heat_map import heat_map, patch_metric_of
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import ImageSource, Photo
from gaussianface.imaging.detected_face import DetectedFace, choose
from gaussianface.imaging.detected_photo import decode_and_detect
from gaussianface.imaging.face_finder import Scan
from gaussianface.imaging.geometry import to_grey
from gaussianface.methods.base import Method
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.replies import face_reply, judge, model_card
from gaussianface.results import Face, FaceChoice, FacePair, Verdict
from gaussianface.timing import timed


class FaceTemplate(NamedTuple):
    """What outlives a photo."""

    template: Floats
    face: Face
    warnings: list[str]


class Verifier:
    """Safe to share between threads.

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
        explain: bool = False,
    ) -> Verdict:
        name = self.card.default_method if method is None else method
        if name not in self.card.methods:
            raise InvalidRequestError(f"Choose one of {', '.join(self.card.methods)}.", "method")
        chosen = self._bundle.methods[name]
        threshold = self._bundle.calibrations[name].threshold(fmr)
        patches = patch_metric_of(self._bundle) if explain else None
        with blaming("image_a"):
            first, first_crop = self._read(a, chosen, faces)
        with blaming("image_b"):
            second, second_crop = self._read(b, chosen, faces)
        with timed("compare"):
            # A fixed order makes even the rounding the same when the photos are swapped.
            templates = sorted([first.template, second.template], key=np.ndarray.tobytes)
            return Verdict(
                **judge(chosen.compare(*templates), threshold),
                fmr=fmr,
                method=name,
                model=self.card.id,
                faces=FacePair(a=first.face, b=second.face),
                warnings=sorted({*first.warnings, *second.warnings}),
                heat_map=heat_map(patches, first_crop, second_crop) if patches else None,
            )

    def read(self, image: ImageSource, *, method: str, faces: FaceChoice) -> FaceTemplate:
        with blaming("image"):
            return self._read(image, self._bundle.methods[method], faces)[0]

    def detect(self, image: ImageSource) -> list[Face]:
        """Every face, largest first."""
        with blaming("image"):
            photo, everyone = decode_and_detect(image, self._finder)
        return [
            face_reply(found, AlignedFace.cut(photo, found).quality, photo) for found in everyone
        ]

    def align(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Pixels:
        """The aligned face in RGB, of shape (150, 120, 3)."""
        with blaming("image"):
            photo, everyone = decode_and_detect(image, self._finder, faces)
            found = choose(everyone, faces, photo.pixels)
        return PAPER_FRAME.cut(photo.pixels, found.landmarks)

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

    def _read(
        self, image: ImageSource, method: Method, faces: FaceChoice
    ) -> tuple[FaceTemplate, AlignedFace]:
        photo, everyone = decode_and_detect(image, self._finder, faces)
        found = choose(everyone, faces, photo.pixels)
        with timed("align"):
            face = AlignedFace.cut(photo, found)
        with timed("describe"):
            template = self._template(face, method)
        warnings = face.quality.warnings() + ["multiple_faces"] * (len(everyone) > 1)
        return FaceTemplate(template, face_reply(found, face.quality, photo), warnings), face

    def _template(self, face: AlignedFace, method: Method) -> Floats:
        descriptors = describe(face, method.needs, self._bundle.pipeline.network)
        return method.templates({name: array[None] for name, array in descriptors.items()})
