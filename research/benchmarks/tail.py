"""How well thresholds hold at very low rates, over all pairs of LFW View 1's test people."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.fit.tail import excess
from gaussianface.training.measure.trials import run_trials

RATES, CHECKED_RATE, LISTED_RATE = (1e-5, 1e-6, 1e-7), 1e-5, 1e-6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    name = bundle.manifest.default_method
    method, calibration = bundle.methods[name], bundle.curves[name]
    faces = Extractor(bundle.pipeline, DEFAULT_CACHE).extract(dataset, method.needs)
    trials = run_trials(method, faces, dataset)
    found = excess(np.sort(trials.impostor)[::-1], CHECKED_RATE)
    print(f"At {CHECKED_RATE:g}: {found:.2f} times the count that a tail above 1e-4 predicts")
    for rate in RATES:
        threshold = calibration.threshold(rate)
        print(
            f"Asked {rate:g}: {np.sum(trials.impostor >= threshold)} false matches, of "
            f"{rate * len(trials.impostor):.1f} allowed; {trials.miss_rate(threshold):.1%} missed"
        )
    # LFW has a few wrong labels. At these rates, they are a large share of the false matches.
    likest = trials.impostor_people[trials.impostor >= calibration.threshold(LISTED_RATE)]
    for pair, count in Counter(map(frozenset, np.unique(dataset.people)[likest])).most_common():
        print(f"  {count} at {LISTED_RATE:g}:", *sorted(pair))


if __name__ == "__main__":
    main()
