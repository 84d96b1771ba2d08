"""Aligned grey faces, with the turn and pitch that two models give them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import DetectedFace, choose
from gaussianface.imaging.face_finder import FaceFinder, FinderModels
from gaussianface.liveness.pose import POSE_FRAME

SIDE, EYE_DISTANCE = 144, 42.0
KEPT_FRAME = CropFrame((SIDE, SIDE), (POSE_FRAME.landmarks - 32) * EYE_DISTANCE / 24 + SIDE / 2)
MOST_TURN = 1.0  # Towards profile the eyes meet, and the turn grows without limit.
MOST_DISAGREEMENT = 0.09  # Between the two models' landmarks, in widths of the face.

# Points of MediaPipe's mesh: those averaged into the five landmarks, and those of each edge.
MESH_LANDMARKS = ([33, 133], [362, 263], [4], [61], [291])
LEFT, RIGHT = [33, 133, 234, 61], [263, 362, 454, 291]
TOP, BOTTOM = [10, 9, 33, 263], [152, 17, 61, 291]
# The mesh of a level head leans back a little, and a mesh follows little more than half of a nod.
LEVEL_DEGREES, NOD_GAIN = 1.0, 1.7


def turn_of(landmarks: Floats) -> float:
    """The nose's sideways coordinate in the affine frame of the eyes and the mouth's middle."""
    eyes, mouth = landmarks[:2].mean(0), landmarks[3:].mean(0)
    (x, y), (down_x, down_y) = landmarks[2] - eyes, mouth - eyes
    across_x, across_y = landmarks[1] - landmarks[0]
    turn = (x * down_y - y * down_x) / max(across_x * down_y - across_y * down_x, 1e-6)
    return float(np.clip(turn, -MOST_TURN, MOST_TURN))


def pitch_of(mesh: Floats) -> float:
    """Degrees by which the head is raised, about the line through its ears."""
    across = mesh[RIGHT].sum(0) - mesh[LEFT].sum(0)
    across /= np.linalg.norm(across)
    down = mesh[BOTTOM].sum(0) - mesh[TOP].sum(0)
    down -= across * (across @ down)
    degrees = np.degrees(np.arctan2(-down[2], np.cross(across, down)[2]))
    return float(np.clip(NOD_GAIN * (degrees - LEVEL_DEGREES), -70, 70))


@dataclass(frozen=True)
class Examples:
    pictures: Pixels
    """Shape (n, SIDE, SIDE)."""
    landmarks: Floats
    """Shape (n, 5, 2), in those pictures."""
    poses: Floats
    """Shape (n, 2): turn and pitch. The pitch is NaN where the mesh is missing or doubtful."""

    @classmethod
    def cached(cls, path: Path, mesh_files: Iterable[Path], models: FinderModels) -> Self:
        """Made once, from the files of `label_meshes.py` and a detector's landmarks."""
        if not path.exists():
            pictures, landmarks, poses = zip(*_labelled(mesh_files, models.load()), strict=True)
            with (unfinished := path.with_suffix(".part")).open("wb") as file:
                np.savez(file, pictures=pictures, landmarks=landmarks, poses=poses)
            unfinished.replace(path)
        with np.load(path) as arrays:
            return cls(**arrays)


def _labelled(
    mesh_files: Iterable[Path], finder: FaceFinder
) -> Iterator[tuple[Pixels, Floats, Floats]]:
    for file in mesh_files:
        with np.load(file) as arrays:
            paths, meshes = arrays["paths"], arrays["meshes"]
        for path, mesh in zip(paths, meshes, strict=True):
            faces = finder.find_in_crop(pixels := decode(Path(path).read_bytes()))
            if found := _by_both(mesh, faces) or _without_mesh(pixels, faces):
                landmarks, pose = found
                matrix = KEPT_FRAME.matrix(landmarks)
                picture = geometry.warp(geometry.to_grey(pixels), matrix, KEPT_FRAME.size)
                yield picture, geometry.transform(matrix, landmarks), pose


def _by_both(mesh: Floats, faces: list[DetectedFace]) -> tuple[Floats, Floats] | None:
    if np.isnan(mesh).any() or not faces:
        return None
    rough = np.array([mesh[group, :2].mean(0) for group in MESH_LANDMARKS], float)
    face = min(faces, key=lambda each: float(np.linalg.norm(each.landmarks - rough)))
    apart = np.linalg.norm(face.landmarks - rough, axis=1).mean()
    if apart > MOST_DISAGREEMENT * face.side:
        return None
    turn = (turn_of(rough) + turn_of(face.landmarks)) / 2
    return face.landmarks, np.array([turn, pitch_of(mesh)])


def _without_mesh(pixels: Pixels, faces: list[DetectedFace]) -> tuple[Floats, Floats] | None:
    """Most of these are profiles, which the mesh misses."""
    if not faces:
        return None
    landmarks = choose(faces, "central", pixels).landmarks
    return landmarks, np.array([turn_of(landmarks), np.nan])
