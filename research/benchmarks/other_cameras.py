"""Error rates within sets of photos that each come from one camera, studio or kind of scene.

For a fair test, `--model` should be a bundle that has learnt from none of these people.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.datasets import Dataset, read_named_photos
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.pairs import genuine_pairs, impostor_pairs
from gaussianface.training.data.splits import at_most_each
from gaussianface.training.measure.scoring import templates_of
from research.benchmarks.service import Running, running, upload

RATES, MOST_PHOTOS, POSTED_PAIRS = (1e-3, 1e-4), 15, 3
SHARE_OF_PAIRS = 0.1  # Of the pairs that a method scores in a minute.


def condition_of(path: Path) -> str | None:
    """What ROF's and Pointing'04's file names say. None for a head that is turned aside."""
    if cover := re.search("_wearing_(sunglasses|mask)", path.name):
        return cover[1]
    if pose := re.fullmatch(r"person\d+([+-]\d+)([+-]\d+)", path.stem):
        return f"tilt {pose[1]}" if abs(int(pose[2])) <= 15 else None
    return "plain"


def by_condition(dataset: Dataset) -> list[Dataset]:
    parts = defaultdict(set)
    for path in dataset.paths:
        if condition := condition_of(path):
            parts[f"{dataset.name}, {condition}"].add(path)
    return [replace(dataset.of_photos(paths), name=name) for name, paths in sorted(parts.items())]


def posted_score(service: Running, method: str, a: Path, b: Path) -> float:
    request = upload(f"/v1/verify?method={method}", image_a=a.read_bytes(), image_b=b.read_bytes())
    with service.connect() as connection:
        return float(connection.send(request).json()["score"])


def report(bundle: Bundle, names: list[str], dataset: Dataset, service: Running) -> None:
    needs = {need for name in names for need in bundle.methods[name].needs}
    faces = Extractor(bundle.pipeline, DEFAULT_CACHE).extract(dataset, needs)
    people = faces.person_numbers
    print(f"{dataset.name}: {people.max() + 1} people, {len(faces)} of {len(dataset.paths)} found")
    for name in names:
        method, calibration = bundle.methods[name], bundle.curves[name]
        templates, most = templates_of(method, faces), int(SHARE_OF_PAIRS * method.most_pairs)
        pairs = impostor_pairs(people, most, np.random.default_rng(0))
        strangers = compare_pairs(method, templates, pairs).score
        times = [np.mean(strangers >= calibration.threshold(rate)) / rate for rate in RATES]
        line = f"  {name}: {len(pairs)} pairs, {times[0]:.1f} and {times[1]:.1f} times {RATES}"
        if len(genuine := genuine_pairs(people)):
            owners = compare_pairs(method, templates, genuine).score
            line += f"; {np.mean(owners < calibration.threshold(RATES[0])):.1%} missed"
        if dataset.landmarks is None:  # A server would have to find the faces.
            difference = max(
                abs(posted_score(service, name, *(faces.paths[i] for i in pairs[at])) - score)
                for at in np.argsort(strangers)[-POSTED_PAIRS:]
                for score in [strangers[at]]
            )
            line += f"; over HTTP, the highest scores differ by {difference:.1e}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--method", action="append", help="may be repeated; by default, all")
    parser.add_argument("sets", type=Path, nargs="+", help="one sub-folder or one file a person")
    arguments = parser.parse_args()
    bundle, rng = Bundle.load(arguments.model), np.random.default_rng(0)
    with running(model=arguments.model, workers=1) as service:
        for folder in arguments.sets:
            for dataset in by_condition(read_named_photos(folder)):
                some = at_most_each(dataset, MOST_PHOTOS, rng)
                report(bundle, arguments.method or [*bundle.methods], some, service)


if __name__ == "__main__":
    main()
