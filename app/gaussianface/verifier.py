"""The pipeline from two photos to a verdict."""

import os
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from gaussianface.arrays import Floats, Pixels
from gaussianface.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.errors import InvalidRequestError, blaming
from gaussianface.features.descriptors import describe
from gaussianface.features.lbp import patch_descriptors
from gaussianface.imaging.align import PAPER_FRAME
from gaussianface.imaging.aligned import AlignedFace
from gaussianface.imaging.decode import ImageSource, decode
from gaussianface.imaging.detect import Detection, FaceChoice, FaceFinder, choose
from gaussianface.imaging.geometry import to_grey
from gaussianface.imaging.quality import measure_quality
from gaussianface.methods.base import Method
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.results import Face, FacePair, ModelCard, Verdict


class _Reading(NamedTuple):
    template: Floats
    face: Face
    warnings: list[str]


class Verifier:
    """Safe to share between threads.

    Images are paths, the bytes of files, or uint8 arrays in grey, RGB or RGBA. Every fault in
    the input raises a `GaussianFaceError` with a `code`.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.card = ModelCard.of(bundle)
        self._bundle = bundle
        self._finder = FaceFinder(bundle.landmarks_file)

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
    ) -> Verdict:
        name = self.card.default_method if method is None else method
        if name not in self.card.methods:
            raise InvalidRequestError(f"Choose one of {', '.join(self.card.methods)}.", "method")
        chosen, threshold = (
            self._bundle.methods[name],
            self._bundle.calibrations[name].threshold(fmr),
        )
        with blaming("image_a"):
            first = self._read(a, chosen, faces)
        with blaming("image_b"):
            second = self._read(b, chosen, faces)
        # A fixed order makes even the rounding the same when the photos are swapped.
        latent = chosen.compare(*sorted([first.template, second.template], key=np.ndarray.tobytes))
        score = latent.score.item()
        return Verdict(
            match=score >= threshold,
            decision="match" if score >= threshold else "no_match" if score < 0 else "uncertain",
            probability=ndtr(score),
            variance=latent.variance.item(),
            score=score,
            fmr=fmr,
            threshold=threshold,
            method=name,
            model=self.card.id,
            faces=FacePair(a=first.face, b=second.face),
            warnings=sorted({*first.warnings, *second.warnings}),
        )

    def detect(self, image: ImageSource) -> list[Face]:
        """Every face, largest first."""
        with blaming("image"):
            pixels = decode(image)
        return [
            Face.of(found, measure_quality(found, PAPER_FRAME.cut(pixels, found.landmarks)), pixels)
            for found in self._finder.find(pixels)
        ]

    def align(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Pixels:
        """The aligned face in RGB, of shape (150, 120, 3)."""
        with blaming("image"):
            pixels = decode(image)
            found = choose(self._finder.find(pixels), faces, pixels)
        return PAPER_FRAME.cut(pixels, found.landmarks)

    def features(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Floats:
        """The LBP descriptor of each patch, float32 of shape (63, 48, 708)."""
        return patch_descriptors(to_grey(self.align(image, faces=faces)))

    def warm_up(self) -> None:
        """Run every stage once, so that the first request is as quick as the rest."""
        noise = np.random.default_rng(0).integers(0, 256, (150, 120, 3), np.uint8)
        self._finder.find(noise)
        face = AlignedFace.cut(noise, Detection(PAPER_FRAME.landmarks, score=0))
        for method in self._bundle.methods.values():
            template = self._template(face, method)
            method.compare(template, template)

    def _read(self, image: ImageSource, method: Method, faces: FaceChoice) -> _Reading:
        pixels = decode(image)
        everyone = self._finder.find(pixels)
        found = choose(everyone, faces, pixels)
        face = AlignedFace.cut(pixels, found)
        warnings = face.quality.warnings() + ["multiple_faces"] * (len(everyone) > 1)
        return _Reading(
            self._template(face, method), Face.of(found, face.quality, pixels), warnings
        )

    def _template(self, face: AlignedFace, method: Method) -> Floats:
        descriptors = describe(face, method.needs, self._bundle.network)
        return method.templates({name: array[None] for name, array in descriptors.items()})
