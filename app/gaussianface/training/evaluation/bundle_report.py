"""Evaluate a whole bundle on a folder of people, or on LFW View 1's test people."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaussianface.errors import InvalidRequestError
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.lfw import Lfw, is_lfw
from gaussianface.training.evaluation.groups import read_groups
from gaussianface.training.evaluation.training_overlap import overlap_warnings
from gaussianface.training.measure.metrics import Trials
from gaussianface.training.measure.trials import listed_accuracy, run_trials, summarise
from gaussianface.training.progress import stage


class Evaluation(NamedTuple):
    figures: dict[str, Any]
    """What `evaluate --json` prints."""
    trials: dict[str, Trials]
    """Each method's scores, for the report's charts."""


def evaluate_bundle(
    bundle: Bundle, root: Path, names: Sequence[str], groups_file: Path | None, cache: Path
) -> Evaluation:
    """Measure the methods in `names`, or all of them if it is empty, on the photos under `root`."""
    if unknown := set(names) - set(bundle.methods):
        detail = f"There is no {unknown.pop()!r}. Choose from {', '.join(bundle.methods)}."
        raise InvalidRequestError(detail, "method")
    methods = {name: bundle.methods[name] for name in names or bundle.methods}
    lfw = Lfw(root) if is_lfw(root) else None
    listed = lfw.test_pairs() if lfw else []
    dataset = lfw.test_people() if lfw else read_people_folders(root)
    groups = read_groups(groups_file, set(dataset.people)) if groups_file else {}
    needs = {need for method in methods.values() for need in method.needs}
    faces = Extractor(bundle.pipeline, cache).extract(dataset, needs)

    figures, trials = {}, {}
    for name, method in methods.items():
        calibration = bundle.curves[name]
        with stage(f"Scoring {name}"):
            trials[name] = run_trials(method, faces, dataset)
            figures[name] = summarise(trials[name], calibration)
            if listed:
                figures[name]["pairs_accuracy"] = listed_accuracy(method, faces, listed)
            for group, people in sorted(groups.items()):
                members = replace(faces.take(np.isin(faces.people, list(people))), name=group)
                within = run_trials(method, members, dataset.of_people(people, group))
                figures[name].setdefault("groups", {})[group] = summarise(within, calibration)
    data = faces.summary() | {"photos_without_a_face": len(dataset.paths) - len(faces)}
    warnings = overlap_warnings(bundle, faces)
    result = {"model": bundle.manifest.id, "data": data, "warnings": warnings, "methods": figures}
    return Evaluation(result, trials)
