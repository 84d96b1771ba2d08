"""Train the landmark predictor on labels from `tools/label_landmarks.py`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import dlib
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.decode import decode
from gaussianface.imaging.format1.predictor import VIEW_BOX
from gaussianface.imaging.geometry import mirror_landmarks, similarity, to_grey, transform, warp
from gaussianface.imaging.landmarks import VIEW, VIEW_CENTRE, VIEW_SIDE
from gaussianface.training.data.degradations import degrade_at_random
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.progress import stage, track

# Standard deviations of the misplacement that the first pass must recover from.
SHIFT_PIXELS = 7.0
LOG_SCALE = 0.12
TURN_DEGREES = 14.0
DEGRADED_SHARE = 0.2  # Of the views, made blurred, dark or tiny.
MOST_LFW_PHOTOS = 5  # Of one person.


def read_labels(files: Sequence[Path], lfw: Path | None) -> dict[Path, Floats]:
    """Each labelled photo's five landmarks, in pixels, of shape (5, 2).

    Of the photos under `lfw`, only the first few of each training person are kept.
    """
    labels = {
        Path(path): np.array(points)
        for file in files
        for path, points in json.loads(file.read_bytes()).items()
    }
    if lfw is None:
        return labels
    allowed, seen = set(Lfw(lfw).training_people().people), Counter[str]()
    for path in [path for path in labels if path.is_relative_to(lfw.resolve())]:
        seen[person := path.parent.name] += 1
        if person not in allowed or seen[person] > MOST_LFW_PHOTOS:
            del labels[path]
    return labels


def train_landmarks(
    labels: Mapping[Path, Floats], out: Path, *, views: int, trees: int, seed: int
) -> None:
    """Fit 12 cascades of `trees` trees to `views` misplaced views of each labelled photo."""
    rng = np.random.default_rng(seed)
    images, shapes = [], []
    for path, landmarks in track(labels.items(), "Cutting views", len(labels)):
        grey = to_grey(decode(path))
        for _ in range(views):
            view, points = _misplaced_view(grey, landmarks, rng)
            images.append(view)
            parts = dlib.points([dlib.point(x, y) for x, y in np.floor(points).astype(int)])
            shapes.append([dlib.full_object_detection(VIEW_BOX, parts)])

    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.tree_depth = 12, trees, 4
    options.oversampling_amount = 1  # Fresh views teach more than fresh starts on one view.
    options.feature_pool_size, options.feature_pool_region_padding = 500, 0.15
    options.nu, options.random_seed, options.num_threads = 0.1, str(seed), 2
    with stage(f"Growing trees on {len(images)} views"):
        dlib.train_shape_predictor(images, shapes, options).save(str(out))


def _misplaced_view(
    grey: Pixels, landmarks: Floats, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """Cut a view of the face that is shifted, scaled and turned at random, with its landmarks."""
    severity = rng.choice([0.3, 1.0])  # Later passes see a face that is nearly in place.
    matrix = similarity(
        np.exp(rng.normal(0, LOG_SCALE * severity)),
        rng.normal(0, TURN_DEGREES * severity),
        VIEW_CENTRE,
        VIEW_CENTRE + rng.normal(0, SHIFT_PIXELS * severity, 2),
    ) @ np.vstack([VIEW.matrix(landmarks), [0, 0, 1]])
    view, points = warp(grey, matrix, VIEW.size), transform(matrix, landmarks)
    if rng.random() < DEGRADED_SHARE:
        view = degrade_at_random(view, rng, most=0.8)
    if rng.random() < 0.5:
        return view[:, ::-1].copy(), mirror_landmarks(points, VIEW_SIDE)
    return view, points
