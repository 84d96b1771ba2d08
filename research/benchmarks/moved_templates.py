"""Error rates of references that an earlier bundle enrolled, against the shipped one's probes."""

import argparse
from pathlib import Path

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.models.conversion import conversion
from gaussianface.training.data.datasets import Dataset, read_named_photos
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.data.pairs import genuine_pairs, impostor_pairs
from gaussianface.training.data.splits import at_most_each
from gaussianface.training.measure.scoring import templates_of
from research.benchmarks.admissions import mean_by_person

RATES, MOST_PAIRS, MOST_PHOTOS = (1e-3, 1e-4), 3_000_000, 15


def errors(bundle: Bundle, references: Floats, probes: Floats, people: Integers) -> str:
    """Row n of `references` and of `probes` is from the same photo."""
    templates, rng = np.vstack([references, probes]), np.random.default_rng(0)
    genuine, offset = genuine_pairs(people), np.array([0, len(people)])

    def scores(pairs: Integers) -> Floats:
        return compare_pairs(bundle.methods["fused"], templates, pairs + offset).score

    strangers = scores(impostor_pairs(people, MOST_PAIRS, rng))
    owners = scores(genuine) if len(genuine) else None
    parts = []
    for rate in RATES:
        threshold = bundle.curves["fused"].threshold(rate)
        parts.append(f"{np.mean(strangers >= threshold) / rate:.2f} times {rate:g}")
        if owners is not None:
            missed = mean_by_person(owners < threshold, people[genuine[:, 0]])
            parts.append(f"{missed:.2%} missed")
    return ", ".join(parts)


def report(earlier: Bundle, shipped: Bundle, dataset: Dataset, damage: str | None) -> None:
    convert = conversion(earlier.manifest.networks, shipped.manifest.networks)
    assert convert, "These bundles' networks are unrelated."
    fused = shipped.methods["fused"]
    faces = [
        Extractor(each.pipeline, DEFAULT_CACHE).extract(dataset, fused.needs, damage, quiet=True)
        for each in (earlier, shipped)
    ]
    found = sorted({*faces[0].paths} & {*faces[1].paths})
    faces = [each.take(each.rows_of(found)) for each in faces]
    old, new = (templates_of(fused, each) for each in faces)
    people, moved = faces[0].person_numbers, np.array([*map(convert, old)])
    print(f"{dataset.name}, {damage or 'as it is'}")
    print("  The earlier bundle:", errors(earlier, old, old, people))
    print("  Moved references:", errors(shipped, moved, new, people))
    print("  New references:", errors(shipped, new, new, people), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--earlier", type=Path, required=True, help="the bundle of 59e0d2f")
    parser.add_argument("--studio", type=Path, required=True, help="one file a person")
    arguments = parser.parse_args()
    bundles = Bundle.load(arguments.earlier), Bundle.load()
    report(*bundles, Lfw(arguments.data).test_people(), None)
    studio = at_most_each(
        read_named_photos(arguments.studio), MOST_PHOTOS, np.random.default_rng(0)
    )
    report(*bundles, studio, None)
    for kind in ("masked", "blurred", "slanted", "barrel", "in_glasses"):
        report(*bundles, studio.of_photos(set(studio.paths[::4])), f"portrait {kind}")


if __name__ == "__main__":
    main()
