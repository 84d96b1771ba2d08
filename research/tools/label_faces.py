"""Model-label the faces in photos with MediaPipe's detector and its Face Mesh.

Every `python -m research train-` command reads the output. MediaPipe pins an old NumPy, so this
script runs in an environment of its own, and imports nothing of ours. It runs MediaPipe's two
networks directly, because MediaPipe's own pipeline drops the profiles that training needs.
"""

import argparse
import json
import math
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

SIDE, GRID = 192, 48  # Both networks' input, and the detector's cells each way.
MARGIN = 16  # The detector misses faces at its input's edge.
ROOM = 1.5  # The mesh's view is this many times as wide as the face.
# Points of the mesh: those averaged into the five landmarks, and those of each edge.
LANDMARKS, MIRRORED = ([33, 133], [362, 263], [4], [61], [291]), [1, 0, 2, 4, 3]
LEFT, RIGHT = [33, 133, 234, 61], [263, 362, 454, 291]
TOP, BOTTOM = [10, 9, 33, 263], [152, 17, 61, 291]
# The mesh of a level head leans back a little, and a mesh follows little more than half of a nod.
LEVEL_DEGREES, NOD_GAIN = 1.0, 1.7
# The log odds of a face that the detector must give a doubtful and a sure one, and the mesh too.
DOUBTFUL_DETECTION, SURE_DETECTION, SURE_MESH = -1.0, 0.4, 4.0
# How far apart a photo's landmarks and its mirror image's may lie, in widths of the face.
EXACT_APART, ROUGH_APART = 0.03, 0.06


class View(NamedTuple):
    """A square of a photo that shows an upright face."""

    centre: Any
    side: float
    degrees: float = 0.0


class Mesh(NamedTuple):
    landmarks: Any
    pitch: float
    log_odds: float
    view: View
    """The view that would centre this face."""


class Network:
    def __init__(self, name: str) -> None:
        from ai_edge_litert.interpreter import Interpreter  # Only its own environment has it.

        path = distribution("mediapipe").locate_file(f"mediapipe/modules/{name}.tflite")
        self._interpreter = Interpreter(str(path), num_threads=1)
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def __call__(self, picture: Any) -> list[Any]:
        self._interpreter.set_tensor(self._input, picture[None].astype(np.float32))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(each) for each in self._outputs]


def detections(detector: Network, pixels: Any) -> Iterator[tuple[View, float]]:
    """Each possible face with its log odds, likeliest first."""
    scale, picture = (SIDE - 2 * MARGIN) / max(pixels.shape[:2]), np.zeros((SIDE, SIDE, 3))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture[MARGIN:, MARGIN:][: small.shape[0], : small.shape[1]] = small
    boxes, odds = (each.squeeze() for each in detector(picture / 127.5 - 1))
    for cell in np.argsort(-odds)[: np.sum(odds > DOUBTFUL_DETECTION)]:
        place = (np.array([cell % GRID, cell // GRID]) + 0.5) * SIDE / GRID + boxes[cell, :2]
        yield View((place - MARGIN) / scale, ROOM * boxes[cell, 2] / scale), float(odds[cell])


def fit_mesh(mesher: Network, pixels: Any, view: View, mirrored: bool) -> Mesh:
    matrix = cv2.getRotationMatrix2D(view.centre.tolist(), view.degrees, SIDE / view.side)
    matrix[:, 2] += SIDE / 2 - view.centre
    picture = cv2.warpAffine(pixels, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    points, log_odds = mesher(picture[:, :: -1 if mirrored else 1] / np.float32(255))
    points = points.reshape(-1, 3).astype(float)
    flat = points[:, :2] * [-1, 1] + [SIDE, 0] if mirrored else points[:, :2]
    # The mesh puts a pixel's centre at +0.5, as we do. OpenCV's matrix does not.
    flat = (flat - 0.5 - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T + 0.5
    five = np.array([flat[group].mean(0) for group in LANDMARKS])
    five = five[MIRRORED] if mirrored else five
    (x, y), low, high = five[3:].mean(0) - five[:2].mean(0), flat.min(0), flat.max(0)
    view = View((low + high) / 2, ROOM * max(high - low), -math.degrees(math.atan2(x, y)))
    return Mesh(five, pitch_of(points), log_odds.item(), view)


def pitch_of(mesh: Any) -> float:
    """Degrees by which the head is raised, about the line through its ears."""
    across = mesh[RIGHT].sum(0) - mesh[LEFT].sum(0)
    across /= np.linalg.norm(across)
    down = mesh[BOTTOM].sum(0) - mesh[TOP].sum(0)
    down -= across * (across @ down)
    degrees = np.degrees(np.arctan2(-down[2], np.cross(across, down)[2]))
    return float(np.clip(NOD_GAIN * (degrees - LEVEL_DEGREES), -70, 70))


def label(mesher: Network, pixels: Any, first: View, detection: float) -> dict[str, Any]:
    """Centre the view twice, and then average the meshes of that view and of its mirror image.

    `detection` is infinite where the photo is known to show a face in the `first` view.
    """
    view = fit_mesh(mesher, pixels, fit_mesh(mesher, pixels, first, False).view, True).view
    plain, mirrored = (fit_mesh(mesher, pixels, view, each) for each in (False, True))
    apart = np.linalg.norm(plain.landmarks - mirrored.landmarks, axis=1).mean() * ROOM / view.side
    log_odds, known = (plain.log_odds + mirrored.log_odds) / 2, detection == math.inf
    stayed = math.dist(view.centre, first.centre) < 0.25 * first.side
    is_face = stayed and (known or (detection > SURE_DETECTION and log_odds > SURE_MESH))
    grade = "rough" if is_face and apart < ROUGH_APART else "doubtful"
    landmarks = (plain.landmarks + mirrored.landmarks) / 2
    if not stayed:  # The mesh has wandered off, so only the first view says where the face is.
        landmarks = first.centre + (landmarks - view.centre) * first.side / view.side
    return {
        "grade": "exact" if is_face and apart < EXACT_APART and log_odds > 0 else grade,
        "landmarks": landmarks.round(2).tolist(),
        "pitch": round((plain.pitch + mirrored.pitch) / 2, 1),
        "log_odds": round(log_odds, 1),
    }


def faces_in(
    pixels: Any, detector: Network, mesher: Network, centred: float | None
) -> Iterator[dict[str, Any]]:
    size = np.array(pixels.shape[1::-1], float)
    candidates = [(View(size / 2, ROOM * centred * size[0]), math.inf)] if centred else []
    if (centred or 0) < 1 / ROOM:  # A tight crop has no room for a second face.
        candidates += detections(detector, pixels)
    taken: list[View] = []
    for view, detection in candidates:
        if all(math.dist(view.centre, each.centre) > 0.3 * each.side for each in taken):
            taken.append(view)
            yield label(mesher, pixels, view, detection)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="photos, or folders of them")
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument(
        "--centred",
        type=float,
        help="every photo has a face at its centre, whose width is this share of the photo's",
    )
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    detector = Network("face_detection/face_detection_full_range_sparse")
    mesher, labels = Network("face_landmark/face_landmark"), {}
    for path in (each for given in arguments.photos for each in [*sorted(given.glob("*")), given]):
        if path.is_file() and (pixels := cv2.imread(str(path))) is not None:
            faces = faces_in(pixels[..., ::-1].copy(), detector, mesher, arguments.centred)
            labels[str(path.resolve())] = [*faces]
    arguments.out.write_text(json.dumps(labels), encoding="utf-8")
    grades = [face["grade"] for faces in labels.values() for face in faces]
    counts = (f"{grades.count(each)} {each}" for each in sorted(set(grades)))
    print(f"Faces in {len(labels)} photos:", ", ".join(counts))


if __name__ == "__main__":
    main()
