"""Faces with model-labelled landmarks, and the things that the detector mistakes for faces."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import DetectorNetwork
from gaussianface.imaging.geometry import mirror_landmarks, to_grey, transform
from gaussianface.imaging.landmark_network import LandmarkNetwork
from research.networks.photo_sets import PhotoSet, draw_set

MINING_SCALES = (0.45, 0.7, 1.0, 1.5)
MOST_BARE, LEAST_COVERED = 0.03, 0.2  # Of a half-trained network's `occlusion`.
LEAST_CLEAR_LIGHT = 0.6  # See `lens_light`.


class Example(NamedTuple):
    pixels: Pixels
    landmarks: Floats
    """Shape (5, 2). For a false face, they only say where to cut the view."""
    exact: bool = False
    covered: bool | None = False
    """None if that is not known."""


class FaceSource:
    """Draws each photo's main face. No label says which are really covered, so that is judged."""

    def __init__(self, sets: Sequence[PhotoSet]) -> None:
        self.sets = sets
        self._examples: dict[Path, Example] = {}
        self._judge: LandmarkNetwork | None = None

    def judge_coverings_by(self, network: LandmarkNetwork) -> None:
        """One that has learnt drawn coverings ranks real ones well, though it scores them low."""
        self._judge, self._examples = network, {}

    def draw(self, rng: np.random.Generator) -> Example:
        photos = draw_set(self.sets, rng)
        if (path := photos.draw_path(rng)) not in self._examples:
            pixels, (landmarks, *_), _ = photos.photo(path)
            exact = photos.main_faces[path].grade == "exact"
            covered = self._is_covered(pixels, landmarks)
            self._examples[path] = Example(pixels, landmarks, exact, covered)
        return self._examples[path]

    def _is_covered(self, pixels: Pixels, landmarks: Floats) -> bool | None:
        if self._judge is None:
            return False if lens_light(pixels, landmarks) > LEAST_CLEAR_LIGHT else None
        occlusion = self._judge.refine(pixels, DetectedFace(landmarks, 0)).occlusion or 0
        return None if MOST_BARE < occlusion < LEAST_COVERED else occlusion > MOST_BARE


def lens_light(pixels: Pixels, landmarks: Floats) -> float:
    """The brightness just under the brighter eye, as a share of that of the cheek below it.

    A low share may mean real sunglasses, so that face is not taught as uncovered. Nor is it taught
    as covered, because dark skin under a high sun gives the same share.
    """
    grey, shares = to_grey(NETWORK_FRAME.cut(pixels, landmarks)), []
    for x in transform(NETWORK_FRAME.matrix(landmarks), landmarks)[:2, 0].clip(8, 104).astype(int):
        lens, cheek = grey[50:61, x - 7 : x + 8], grey[70:82, x - 7 : x + 8]
        shares.append((np.percentile(lens, 65) + 4) / (np.percentile(cheek, 65) + 4))
    return float(max(shares))


def false_faces(
    pictures: Iterable[tuple[Pixels, Floats]], detector: DetectorNetwork
) -> Iterator[Example]:
    """The detector's candidates that lie away from every real face.

    `pictures` yields each picture with its real faces' landmarks. Pictures are mirrored first, so
    that they differ from those that the detector was trained on.
    """
    for pixels, faces in pictures:
        mirrored, width = pixels[:, ::-1].copy(), pixels.shape[1]
        real = [DetectedFace(mirror_landmarks(each, width), 0) for each in faces]
        for scale in MINING_SCALES:
            for found in detector.candidates(mirrored, scale, coarser=False):
                if all(
                    np.linalg.norm(found.centre - face.centre) > 0.7 * face.side for face in real
                ):
                    yield Example(mirrored, found.landmarks)
