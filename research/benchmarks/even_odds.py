"""Accuracy at a probability of 0.5, beside that at the best threshold for each set."""

import argparse
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.pairs import balanced_pairs
from gaussianface.training.measure.scoring import templates_of
from research.benchmarks.other_cameras import by_condition

PAIRS, THRESHOLDS = 8000, np.linspace(-5, 3, 81)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("sets", type=Path, nargs="+", help="one sub-folder a person")
    arguments = parser.parse_args()
    bundle = Bundle.load(arguments.model)
    method, extractor = bundle.methods["fused"], Extractor(bundle.pipeline, DEFAULT_CACHE)
    for folder in arguments.sets:
        for dataset in by_condition(read_people_folders(folder)):
            faces = extractor.extract(dataset, method.needs, quiet=True)
            rows, same = balanced_pairs(faces.person_numbers, PAIRS, np.random.default_rng(0))
            scores = compare_pairs(method, templates_of(method, faces), rows).score
            even, *others = (np.mean((scores > at) == same) for at in (0, *THRESHOLDS))
            print(f"{dataset.name}: {even:.1%} at 0.5, and {max(others):.1%} at best")


if __name__ == "__main__":
    main()
