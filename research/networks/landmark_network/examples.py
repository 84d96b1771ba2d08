"""Faces with model-labelled landmarks, and the things that the detector mistakes for faces."""

import json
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
from research.networks.detector.labels import PhotoSet

COVERED_NAME = re.compile("mask|sunglass")
# The most that MediaPipe's landmarks may differ from YuNet's, in face widths.
MOST_DISAGREEMENT = 0.09
MINING_SCALES = (0.45, 0.7, 1.0, 1.5)


def read_labels(files: Sequence[Path]) -> dict[Path, Floats]:
    """Each photo's five landmarks, of shape (5, 2), from files of `label_landmarks.py`."""
    return {
        Path(path): np.array(points)
        for file in files
        for path, points in json.loads(file.read_bytes()).items()
    }


class Example(NamedTuple):
    pixels: Pixels
    landmarks: Floats
    """Shape (5, 2). For a false face, they only say where to cut the view."""
    exact: bool = False
    covered: bool = False


@dataclass(frozen=True)
class FaceSource:
    """Draws faces. One counts as covered if `COVERED_NAME` is in its path's last three parts."""

    sets: Sequence[PhotoSet]
    """The chance of drawing from a set is proportional to the square root of its size."""
    exact: Mapping[Path, Floats]
    """MediaPipe's finer landmarks. They fail on profiles, so they are used only if YuNet agrees."""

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
