"""False matches and variance on LFW View 1's test people, in blurred, dark or tiny photos."""

import argparse
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.data.pairs import impostor_pairs
from gaussianface.training.data.photo_damage import POOR_KINDS
from gaussianface.training.measure.scoring import templates_of

PEOPLE, VARIANCE_EVERY = 800, 50
RATES = (1e-3, 1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    arguments = parser.parse_args()
    bundle, everyone = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    one_each = list(dict(zip(everyone.people, everyone.paths, strict=True)).values())
    dataset = everyone.of_photos(set(one_each[:PEOPLE]))
    needs = {need for method in bundle.methods.values() for need in method.needs}
    extractor = Extractor(bundle.pipeline, DEFAULT_CACHE)
    clean = extractor.extract(dataset, needs)
    for kind in POOR_KINDS:
        poor = extractor.extract(dataset, needs, kind)
        pairs = impostor_pairs(poor.person_numbers, 10**6, np.random.default_rng(0))
        undamaged, some = clean.take(clean.rows_of(poor.paths)), slice(None, None, VARIANCE_EVERY)
        for name, method in bundle.methods.items():
            calibration = bundle.calibrations[name]
            before = compare_pairs(method, templates_of(method, undamaged), pairs[some])
            after = compare_pairs(method, templates_of(method, poor), pairs)
            rates = [f"{np.mean(after.score >= calibration.threshold(r)):.1e}" for r in RATES]
            print(
                f"{kind}, {name}: {len(poor)} of {len(clean)} faces found; asked {RATES}, got "
                f"{rates}; variance rose in {np.mean(after.variance[some] > before.variance):.1%}"
            )


if __name__ == "__main__":
    main()
