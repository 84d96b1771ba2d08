"""The whole pipeline: find a face in each photo, align it, make its template, and compare."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.defaults import DEFAULT_BUNDLE, DEFAULT_FMR, DEFAULT_LIVENESS
from gaussianface.errors import InvalidRequestError, NoFaceError, blaming
from gaussianface.features.lbp import patch_descriptors
from gaussianface.imaging.crop_frames import PAPER_FRAME
from gaussianface.imaging.decode import ImageSource, Photo
from gaussianface.imaging.detected_face import NO_FACE, DetectedFace, check_choice
from gaussianface.imaging.detected_photo import DetectedPhoto, decode_and_detect
from gaussianface.imaging.geometry import to_grey
from gaussianface.liveness.model import LivenessModel, load_if_any
from gaussianface.models.bundle import Bundle
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.heat_map import descriptors_to_explain, explainer, heat_map
from gaussianface.pipeline.judged import JudgedFace, only_verdict
from gaussianface.pipeline.observations import Observation, Observer
from gaussianface.pipeline.pairs import (
    PairTerms,
    checked_method,
    checked_terms,
    judge_pairs,
    pair_templates,
)
from gaussianface.pipeline.replies import model_card
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.site_calibration import SiteCalibration
from gaussianface.pipeline.templates import FaceTemplate, combine, combine_each, descriptors_for
from gaussianface.results import Face, FaceChoice, Liveness, ModelCard, Verdict
from gaussianface.results.liveness import MAX_FRAMES

OneOrMore: TypeAlias = ImageSource | list[ImageSource] | tuple[ImageSource, ...]


class Verifier:
    """Compares faces with the models of one bundle. Safe to share between threads.

    Images are paths, the bytes of files, or uint8 arrays in grey, RGB or RGBA. Every fault in
    the input raises a `GaussianFaceError` with a `code`.
    """

    def __init__(self, bundle: Bundle, liveness_model: LivenessModel | None = None) -> None:
        self.liveness_model = liveness_model
        self._bundle, self._observer = bundle, Observer(bundle.pipeline, liveness_model)
        self._at_site: tuple[SiteCalibration, Verifier] | None = None

    @property
    def bundle(self) -> Bundle:
        return self._bundle

    @property
    def observer(self) -> Observer:
        return self._observer

    @cached_property
    def card(self) -> ModelCard:
        return model_card(self._bundle, self.liveness_model)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = DEFAULT_BUNDLE,
        liveness_model: str | os.PathLike[str] | None = DEFAULT_LIVENESS,
    ) -> Self:
        """`model` is a shipped bundle's name or a folder, and `liveness_model` a folder."""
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
        choice_a = check_choice(faces) if faces_a is None else check_choice(faces_a, "faces_a")
        choice_b = check_choice(faces) if faces_b is None else check_choice(faces_b, "faces_b")
        terms = PairTerms(fmr, method, liveness, explain)
        return only_verdict(self.compare(a, b, Selection(choice_a), Selection(choice_b), terms))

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
        with blaming("image_a"):
            reference = Selection(check_choice(faces_a, "faces_a"))
        terms = PairTerms(fmr, method, liveness, shared_rate=False)
        judged = self.compare(a, b, reference, Selection(limit=limit), terms)
        return [each.verdict for each in judged if each.verdict is not None]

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
        frames = image if isinstance(image, list | tuple) else [image]
        return self.read_faces(frames, Selection(check_choice(faces)), method, liveness)[0]

    def detect(self, image: ImageSource) -> list[Face]:
        """Every face, largest first. The network runs too, for `quality.information`."""
        with suppress(NoFaceError):
            return self.locate(image, Selection(), ["information"])
        return []

    def align(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Pixels:
        """The aligned face in RGB, of shape (150, 120, 3)."""
        with blaming("image"):
            detected = decode_and_detect(image, self._observer.finder, faces)
            return PAPER_FRAME.cut(detected.photo.pixels, detected.choose(faces).landmarks)

    def features(self, image: ImageSource, *, faces: FaceChoice = "largest") -> Floats:
        """The LBP descriptor of each patch, float32 of shape (63, 48, 708)."""
        return patch_descriptors(to_grey(self.align(image, faces=faces)))

    def locate(
        self, image: ImageSource, selection: Selection, descriptors: Sequence[str] = ()
    ) -> list[Face]:
        """The selected faces. Their `quality.information` is None unless `descriptors` names it."""
        with blaming("image"):
            return [each.face for each in self._observer.observe(image, selection, descriptors)]

    def observe(
        self, image: ImageSource, selection: Selection, method: str | None, liveness: bool = False
    ) -> list[Observation]:
        """The selected faces of one frame, with the descriptors that `combine` needs."""
        names = descriptors_for(self._bundle.methods[checked_method(self._bundle, method)])
        with blaming("image"):
            return self._observer.observe(image, selection, names, liveness)

    def read_faces(
        self,
        frames: Sequence[ImageSource],
        selection: Selection,
        method: str | None = None,
        liveness: bool = False,
    ) -> list[FaceTemplate]:
        """A template for each selected face of one photo, or for one face over several frames."""
        name = checked_method(self._bundle, method)
        if not 1 <= len(frames) <= MAX_FRAMES:
            raise InvalidRequestError(f"Send from 1 to {MAX_FRAMES} frames.", "image")
        if len(frames) == 1:
            faces = self.observe(frames[0], selection, name, liveness)
            with timed("combine"):
                return combine_each(faces, self._bundle.methods[name])
        seen = [self._face_if_any(each, selection, name, liveness) for each in frames]
        if not any(seen):
            raise NoFaceError(NO_FACE, "image")
        with timed("combine"):
            return [combine(seen, self._bundle.methods[name])]

    def compare(
        self,
        a: ImageSource,
        b: ImageSource,
        in_a: Selection,
        in_b: Selection,
        terms: PairTerms,
        liveness_of_a: bool = False,
    ) -> list[JudgedFace[Verdict]]:
        """Judge each selected face of `b` against the first selected face of `a`.

        `terms.liveness` checks the faces of `b`, and `liveness_of_a` that of `a`.
        """
        name = checked_terms(self._bundle, terms)
        method = self._bundle.methods[name]
        explaining = explainer(self._bundle, name) if terms.explain else None
        names = descriptors_for(method)
        if explaining:
            names |= descriptors_to_explain(explaining)
        # Both photos are prepared first, because the descriptor empties the processor's cache.
        with blaming("image_a"):
            of_a = self._observer.prepare(a, in_a, liveness_of_a)
        with blaming("image_b"):
            of_b = self._observer.prepare(b, in_b, terms.liveness)
        with blaming("image_a"):
            seen_a = self._observer.describe(of_a, in_a, names)[0]
        with blaming("image_b"):
            seen_b = self._observer.describe(of_b, in_b, names)
        (reference,), probes = (pair_templates(each, method) for each in ([seen_a], seen_b))
        with timed("compare"):
            heat = heat_map(explaining, seen_a, seen_b[0]) if explaining else None
            return judge_pairs(self._bundle, reference, probes, terms, heat)

    def read_for_pair(
        self, image: ImageSource, field: str, selection: Selection, name: str, liveness: bool
    ) -> list[FaceTemplate]:
        """One photo's half of `compare` under the method `name`. An error names `field`."""
        method = self._bundle.methods[name]
        with blaming(field):
            seen = self._observer.observe(image, selection, descriptors_for(method), liveness)
        return pair_templates(seen, method)

    def at_site(self, site: SiteCalibration) -> "Verifier":
        """A verifier with the same models, and a site's stored thresholds. The last one is kept."""
        if self._at_site is None or self._at_site[0] != site:
            liveness_model = site.applied_to_liveness(self.liveness_model)
            self._at_site = site, Verifier(site.applied_to(self._bundle), liveness_model)
        return self._at_site[1]

    def warm_up(self) -> None:
        """Run every stage of the default method once, so that the first request is quick too."""
        noise = np.random.default_rng(0).integers(0, 256, (150, 120, 3), np.uint8)
        self._observer.finder.find_in_crop(noise)
        face = DetectedFace(PAPER_FRAME.landmarks, score=0)
        method = self._bundle.methods[self._bundle.manifest.default_method]
        prepared = self._observer.prepare_face(DetectedPhoto(Photo(noise), [face]), face, False)
        seen = self._observer.describe_face(prepared, descriptors_for(method))
        template = combine([seen], method).template
        method.compare(template, template)

    def _face_if_any(
        self, frame: ImageSource, selection: Selection, method: str, liveness: bool
    ) -> Observation | None:
        with suppress(NoFaceError):
            return self.observe(frame, selection, method, liveness)[0]
        return None
