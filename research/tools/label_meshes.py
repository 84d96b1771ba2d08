"""Label the central face of each photo with MediaPipe's Face Mesh: 468 points in three dimensions.

The output feeds `python -m research train-pose`. MediaPipe pins an old NumPy, so this script runs
in an environment of its own (`pip install mediapipe==0.10.21`) and imports nothing of ours.
"""

import argparse
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np

MARGIN = 40  # Face Mesh misses faces that fill the frame.
NO_MESH = np.full((468, 3), np.nan)


def central_mesh(finder: Any, path: Path) -> Any:
    """Points in pixels, with depth away from the camera. All are NaN if there is no face."""
    pixels = cv2.imread(str(path))
    if pixels is None:
        return NO_MESH
    padded = cv2.copyMakeBorder(pixels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    height, width = padded.shape[:2]
    found = finder.process(cv2.cvtColor(padded, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []
    meshes = [np.array([(at.x, at.y, at.z) for at in face.landmark]) for face in found]
    if not meshes:
        return NO_MESH
    central = min(meshes, key=lambda points: float(np.linalg.norm(points.mean(0)[:2] - 0.5)))
    return central * (width, height, width) - (MARGIN, MARGIN, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a text file with one photo's path on each line")
    parser.add_argument("--out", type=Path, required=True, help=".npz file to write")
    arguments = parser.parse_args()
    lines = arguments.photos.read_text(encoding="utf-8-sig").splitlines()
    paths = [Path(line).resolve() for line in lines if line]
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True, max_num_faces=2) as finder:
        meshes = np.array([central_mesh(finder, path) for path in paths], np.float32)
    np.savez(arguments.out, paths=[str(path) for path in paths], meshes=meshes)
    print(f"Labelled {np.isfinite(meshes[:, 0, 0]).sum()} of {len(paths)} photos")


if __name__ == "__main__":
    main()
