"""Label the central face of each photo with five landmarks from MediaPipe Face Mesh.

`python -m research train-landmark-network` reads the output. MediaPipe pins an old NumPy, so this
script runs in an environment of its own (`pip install mediapipe==0.10.21`) and imports nothing of
ours.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np

# Mesh points averaged into: left eye, right eye, nose, left and right mouth corner.
MESH_POINTS = ((33, 133), (362, 263), (4,), (61,), (291,))
MARGIN = 40  # Face Mesh misses faces that fill the frame.


def central_landmarks(mesh: Any, path: Path) -> list[list[float]] | None:
    """Five [x, y] points, in pixels, of the face nearest the centre; None if there is no face."""
    pixels = cv2.imread(str(path))
    if pixels is None:
        return None
    padded = cv2.copyMakeBorder(pixels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    size = np.array(padded.shape[1::-1])
    found = mesh.process(cv2.cvtColor(padded, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []
    meshes = [np.array([(point.x, point.y) for point in face.landmark]) for face in found]
    if not meshes:
        return None
    central = min(meshes, key=lambda points: float(np.linalg.norm(points.mean(0) - 0.5)))
    five = np.array([central[list(group)].mean(0) for group in MESH_POINTS]) * size - MARGIN
    return [[round(float(x), 2), round(float(y), 2)] for x, y in five]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for .jpg files at any depth")
    parser.add_argument("--out", type=Path, required=True, help="JSON file to write")
    parser.add_argument("--limit", type=int, help="label only the first photos, by name")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.rglob("*.jpg"))[: arguments.limit]
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, max_num_faces=3) as mesh:
        labels = {str(path.resolve()): central_landmarks(mesh, path) for path in paths}
    found = {path: points for path, points in labels.items() if points}
    arguments.out.write_text(json.dumps(found), encoding="utf-8")
    print(f"Labelled {len(found)} of {len(paths)} photos")


if __name__ == "__main__":
    main()
