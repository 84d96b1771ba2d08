"""Score a method on labelled faces, and summarise its error rates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.decision.curve import Curve
from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.lfw import ListedPair
from gaussianface.training.data.pairs import genuine_pairs
from gaussianface.training.measure.intervals import false_match_intervals, miss_interval
from gaussianface.training.measure.metrics import Trials, accuracy
from gaussianface.training.measure.scoring import impostor_scores, templates_of

REPORTED_RATES = (1e-1, 1e-2, 1e-3, 1e-4)


def score_listed(method: Method, faces: Faces, pairs: Sequence[ListedPair]) -> tuple[Floats, Flags]:
    """Scores and labels of listed pairs. A pair scores NaN if a photo is not among the faces."""
    rows = faces.rows_of(path for pair in pairs for path in pair[:2]).reshape(-1, 2)
    used, renumbered = np.unique(rows, return_inverse=True)
    scores = compare_pairs(method, templates_of(method, faces.take(used)), renumbered).score
    return np.where(rows.min(1) < 0, np.nan, scores), np.array([pair.same for pair in pairs])


def run_trials(method: Method, faces: Faces, dataset: Dataset | None = None) -> Trials:
    """Score every genuine pair, and every impostor pair or a seeded sample of them.

    Photos of `dataset` in which no face was found count as missed in all their genuine pairs.
    """
    faceless = [] if dataset is None else _people_of_faceless_photos(dataset, faces)
    if not 2 <= len(set(faces.people)) < len(faces):
        raise DatasetError(f"{faces.name} needs two people, and two usable photos of one of them.")
    people = np.unique([*faces.people, *faceless], return_inverse=True)[1]
    pairs, templates = genuine_pairs(people), templates_of(method, faces)
    scored = pairs.max(1) < len(faces)
    genuine = np.full(len(pairs), np.nan)
    genuine[scored] = compare_pairs(method, templates, pairs[scored]).score
    rng = np.random.default_rng(0)
    impostor, impostor_people = impostor_scores(method, templates, people[: len(faces)], rng)
    return Trials(genuine, people[pairs[:, 0]], impostor, impostor_people)


def _people_of_faceless_photos(dataset: Dataset, faces: Faces) -> list[str]:
    found = set(faces.paths)
    return [
        who for path, who in zip(dataset.paths, dataset.people, strict=True) if path not in found
    ]


def summarise(trials: Trials, calibration: Curve) -> dict[str, Any]:
    """A method's figures for the model card and `evaluate`, at each round rate that it supports."""
    supported = [rate for rate in REPORTED_RATES if rate >= calibration.min_fmr]
    thresholds = [calibration.threshold(rate) for rate in supported]
    matched = [trials.impostor >= threshold for threshold in thresholds]
    intervals = false_match_intervals(trials.impostor_people, matched)
    rates = {}
    for asked, threshold, false_matches in zip(supported, thresholds, intervals, strict=True):
        misses = miss_interval(trials.genuine_people, ~(trials.genuine >= threshold))
        rates[f"{asked:g}"] = {
            "false_match_rate": _rounded(trials.false_match_rate(threshold)),
            "false_match_interval": [*map(_rounded, false_matches)],
            "miss_rate": _rounded(trials.miss_rate(threshold)),
            "miss_interval": [*map(_rounded, misses)],
        }
    return {
        "genuine_pairs": len(trials.genuine),
        "impostor_pairs": len(trials.impostor),
        "balanced_accuracy": _rounded(trials.balanced_accuracy()),
        "calibration_error": _rounded(trials.calibration_error()),
        "min_fmr": calibration.min_fmr,
        "at_fmr": rates,
    }


def listed_accuracy(method: Method, faces: Faces, pairs: Sequence[ListedPair]) -> float:
    """Accuracy at probability 0.5 on pairs from a list, such as a fold of LFW."""
    return _rounded(accuracy(*score_listed(method, faces, pairs)))


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
