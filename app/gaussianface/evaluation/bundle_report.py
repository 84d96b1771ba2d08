"""Evaluate a whole bundle on a folder of people, or on LFW View 1's test people."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gaussianface.bundle import Bundle
from gaussianface.errors import InvalidRequestError
from gaussianface.training.datasets import read_people_folders
from gaussianface.training.extraction import Extractor
from gaussianface.training.lfw import Lfw, is_lfw
from gaussianface.training.progress import stage
from gaussianface.training.trials import listed_accuracy, run_trials, summarise


def evaluate_bundle(
    bundle: Bundle, root: Path, names: Sequence[str], cache: Path
) -> dict[str, Any]:
    """`names` picks methods; without any, all are measured."""
    if unknown := set(names) - set(bundle.methods):
        detail = f"There is no {unknown.pop()!r}. Choose from {', '.join(bundle.methods)}."
        raise InvalidRequestError(detail, "method")
    methods = {name: bundle.methods[name] for name in names or bundle.methods}
    lfw = Lfw(root) if is_lfw(root) else None
    listed = lfw.test_pairs() if lfw else []
    dataset = lfw.test_people() if lfw else read_people_folders(root)
    needs = {need for method in methods.values() for need in method.needs}
    faces = Extractor(bundle.landmarks_file, bundle.network, cache).extract(dataset, needs)

    figures = {}
    for name, method in methods.items():
        with stage(f"Scoring {name}"):
            figures[name] = summarise(run_trials(method, faces, dataset), bundle.calibrations[name])
            if listed:
                figures[name]["pairs_accuracy"] = listed_accuracy(method, faces, listed)
    data = faces.summary() | {"photos_without_a_face": len(dataset.paths) - len(faces)}
    return {"model": bundle.manifest.id, "data": data, "methods": figures}
