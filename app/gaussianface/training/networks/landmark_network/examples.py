"""Faces with model-labelled landmarks, and the things that the detector mistakes for faces."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import DetectorNetwork
from gaussianface.imaging.geometry import mirror_landmarks
from gaussianface.training.networks.detector.labels import PhotoSet

COVERED_NAME = re.compile("mask|sunglass")
MOST_DISAGREEMENT = 0.09  # Between the two teachers, in widths of the face.
MINING_SCALES = (0.45, 0.7, 1.0, 1.5)


class Example(NamedTuple):
    pixels: Pixels
    landmarks: Floats
    """Shape (5, 2). For what is no face, they only place the view."""
    exact: bool = False
    covered: bool = False


@dataclass(frozen=True)
class FaceSource:
    """A photo counts as covered if "mask" or "sunglass" is in its name or its two folders'."""

    sets: Sequence[PhotoSet]
    """A set is drawn as often as the square root of its size."""
    exact: Mapping[Path, Floats]
    """Finer landmarks for some photos. They go wrong on profiles, so the set's own must agree."""

    def draw(self, rng: np.random.Generator) -> Example:
        weights = np.sqrt([len(each.paths) for each in self.sets])
        photos = self.sets[rng.choice(len(weights), p=weights / weights.sum())]
        photo = photos.labelled(path := photos.draw_path(rng))
        covered = bool(COVERED_NAME.search("/".join(path.parts[-3:])))
        if (fine := self.exact.get(path.resolve())) is not None:
            fine = fine * photos.scales[path]
            distance = np.linalg.norm(photo.faces - fine, axis=-1).mean(1).min()
            if distance < MOST_DISAGREEMENT * DetectedFace(fine, 0).side:
                return Example(photo.pixels, fine, True, covered)
        largest = max(photo.faces, key=lambda face: DetectedFace(face, 0).side)
        return Example(photo.pixels, largest, False, covered)


def false_faces(
    pictures: Iterable[tuple[Pixels, Floats]], detector: DetectorNetwork
) -> Iterator[Example]:
    """What the detector proposes away from the real faces, which come with each picture.

    The pictures are mirrored, so that those that the detector learnt from are new to it.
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
