"""Read the files of `research/tools/label_faces.py`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from gaussianface.arrays import Floats


class Label(NamedTuple):
    landmarks: Floats
    """Shape (5, 2)."""
    grade: Literal["exact", "rough", "doubtful"] = "exact"
    """Most rough faces are profiles. A doubtful one may be no face, or lie a little elsewhere."""
    pitch: float = 0.0
    log_odds: float = 0.0
    """That it is a face, as the mesh sees it. Profiles get about -4."""


Labels: TypeAlias = dict[Path, list[Label]]
"""Each photo's faces, the main one first."""


def read_labels(files: Iterable[Path]) -> Labels:
    return {
        Path(path): [Label(**face | {"landmarks": np.array(face["landmarks"])}) for face in faces]
        for file in files
        for path, faces in json.loads(file.read_bytes()).items()
    }


def main_faces(labels: Labels) -> dict[Path, Label]:
    """The first sure face of each photo that has one."""
    sure = {path: [x for x in faces if x.grade != "doubtful"] for path, faces in labels.items()}
    return {path: faces[0] for path, faces in sure.items() if faces}


def main_landmarks(labels: Labels) -> dict[Path, Floats]:
    return {path: face.landmarks for path, face in main_faces(labels).items()}
