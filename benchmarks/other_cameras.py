"""Error rates within sets of photos from other cameras.

For a fair test, `--model` should be a bundle that has learnt from none of these people.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import Dataset, read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.measure.trials import run_trials

ASKED = 1e-3


def by_condition(dataset: Dataset) -> list[Dataset]:
    """Split a set into plain photos, those in sunglasses and those in masks, by ROF's names."""
    parts = {dataset.name: {path for path in dataset.paths if "_wearing" not in path.name}}
    for cover in ("sunglasses", "mask"):
        parts[f"{dataset.name}, {cover}"] = {
            path for path in dataset.paths if f"_wearing_{cover}" in path.name
        }
    return [replace(dataset.of_photos(paths), name=name) for name, paths in parts.items() if paths]


def report(bundle: Bundle, dataset: Dataset) -> None:
    needs = {need for method in bundle.methods.values() for need in method.needs}
    faces = Extractor(bundle.pipeline, DEFAULT_CACHE).extract(dataset, needs)
    print(
        f"{dataset.name}: {len(set(dataset.people))} people, "
        f"a face found in {len(faces)} of {len(dataset.paths)} photos"
    )
    for name, method in bundle.methods.items():
        trials, threshold = run_trials(method, faces), bundle.calibrations[name].threshold(ASKED)
        print(
            f"  {name}: balanced accuracy {trials.balanced_accuracy():.1%}; asked {ASKED:g}, false "
            f"matches {trials.false_match_rate(threshold):.1e}, "
            f"misses {trials.miss_rate(threshold):.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("sets", type=Path, nargs="+", help="each with one sub-folder a person")
    arguments = parser.parse_args()
    bundle = Bundle.load(arguments.model)
    for folder in arguments.sets:
        for dataset in by_condition(read_people_folders(folder)):
            report(bundle, dataset)


if __name__ == "__main__":
    main()
