"""Aligned grey faces, with the turn and pitch that MediaPipe's mesh gives them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.decode import decode
from gaussianface.liveness.pose import POSE_FRAME
from research.networks.labels import Label, Labels, main_faces

SIDE, EYE_DISTANCE = 144, 42.0
KEPT_FRAME = CropFrame((SIDE, SIDE), (POSE_FRAME.landmarks - 32) * EYE_DISTANCE / 24 + SIDE / 2)
MOST_TURN = 1.0  # Towards profile the eyes meet, and the turn grows without limit.


def turn_of(landmarks: Floats) -> float:
    """The nose's sideways coordinate in the affine frame of the eyes and the mouth's middle."""
    eyes, mouth = landmarks[:2].mean(0), landmarks[3:].mean(0)
    (x, y), (down_x, down_y) = landmarks[2] - eyes, mouth - eyes
    across_x, across_y = landmarks[1] - landmarks[0]
    turn = (x * down_y - y * down_x) / max(across_x * down_y - across_y * down_x, 1e-6)
    return float(np.clip(turn, -MOST_TURN, MOST_TURN))


@dataclass(frozen=True)
class Examples:
    pictures: Pixels
    """Shape (n, SIDE, SIDE)."""
    landmarks: Floats
    """Shape (n, 5, 2), in those pictures."""
    poses: Floats
    """Shape (n, 2): turn and pitch. The pitch of a rough face is NaN."""

    @classmethod
    def cached(cls, path: Path, labels: Labels) -> Self:
        if not path.exists():
            examples = (_example(*each) for each in main_faces(labels).items())
            pictures, landmarks, poses = zip(*examples, strict=True)
            with (unfinished := path.with_suffix(".part")).open("wb") as file:
                np.savez(file, pictures=pictures, landmarks=landmarks, poses=poses)
            unfinished.replace(path)
        with np.load(path) as arrays:
            return cls(**arrays)


def _example(path: Path, face: Label) -> tuple[Pixels, Floats, tuple[float, float]]:
    matrix = KEPT_FRAME.matrix(face.landmarks)
    picture = geometry.warp(geometry.to_grey(decode(path)), matrix, KEPT_FRAME.size)
    pose = turn_of(face.landmarks), face.pitch if face.grade == "exact" else np.nan
    return picture, geometry.transform(matrix, face.landmarks), pose
