"""A new bundle's error rates on held-back people, clean and damaged, beside the shipped one's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaussianface.defaults import DEFAULT_FMR
from gaussianface.errors import DatasetError
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import held_back_photos
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.splits import thinned
from gaussianface.training.measure.scoring import impostor_scores, templates_of
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.recipe import Recipe

PEOPLE = 200
KINDS = {
    "blurred": "Blurred",
    "dark": "Dark",
    "masked": "Masked",
    "grainy": "Grainy",
    "slanted": "From above",
    "in_glasses": "In glasses",
    "halftone": "Halftone *",
    "interlaced": "Interlaced *",
    "posterised": "Posterised *",
    "doubled": "Doubled *",
}
ROW = "{:<14}{:>16}{:>9}{:>20}{:>9}"


def rates_beside_shipped(bundle: Bundle, target: Path, recipe: Recipe, cache: Path) -> str:
    """A table of both bundles' default methods, at the default rate if both can serve it."""
    dataset = held_back_photos(target, recipe, Extractor(bundle.pipeline, cache))
    rate = max(DEFAULT_FMR, bundle.curves[bundle.manifest.default_method].min_fmr)
    columns = ([*_rates(each, dataset, rate, cache)] for each in (bundle, Bundle.load()))
    rows = zip(["Clean", *KINDS.values()], *columns, strict=True)
    return "\n".join(
        [
            f"\nOn {dataset.people_count:,} held-back people, at an asked rate of {rate:g}:",
            f"{'':<14}{'This bundle':>25}{'The shipped bundle':>29}",
            ROW.format("Photos", *["False matches", "Missed"] * 2),
            *(ROW.format(name, *ours, *shipped) for name, ours, shipped in rows),
            "False matches: a multiple of the asked rate, between strangers with the same damage.",
            "Missed: damaged owners who do not match a clean photo of themselves.",
            "* Nothing was fitted on this damage.",
            "These people also set this bundle's thresholds. Run `evaluate` on other people too.",
        ]
    )


def _rates(bundle: Bundle, dataset: Dataset, rate: float, cache: Path) -> Iterator[tuple[str, str]]:
    """The false matches and the misses, for clean photos and then for each of `KINDS`."""
    name, extractor = bundle.manifest.default_method, Extractor(bundle.pipeline, cache)
    method, threshold = bundle.methods[name], bundle.curves[name].threshold(rate)
    clean = extractor.extract(dataset, method.needs, quiet=True)
    trials = run_trials(method, clean, dataset)
    yield f"{trials.false_match_rate(threshold) / rate:.1f}", f"{trials.miss_rate(threshold):.1%}"

    rng = np.random.default_rng(0)
    some = thinned(dataset.of_photos(set(clean.paths)), 2 * PEOPLE, rng)
    last = dict(zip(some.people, some.paths, strict=True))
    first = dict(reversed([*zip(some.people, some.paths, strict=True)]))
    probes = some.of_photos({path for person, path in first.items() if path != last[person]})
    for kind, label in KINDS.items():
        cells = "0.0", "100%"  # If no face is found, nobody matches.
        with suppress(DatasetError):
            named = replace(probes, name=f"Measuring {bundle.manifest.name}: {label.rstrip(' *')}")
            faces = extractor.extract(named, method.needs, f"portrait {kind}")
            references = clean.take(clean.rows_of(last[person] for person in faces.people))
            templates = np.vstack([templates_of(method, each) for each in (faces, references)])
            owners = compare_pairs(method, templates, np.arange(len(templates)).reshape(2, -1).T)
            missed, times = 1 - np.sum(owners.score >= threshold) / len(probes.paths), 0.0
            if len(faces) > 1:
                strangers, _ = impostor_scores(method, templates, faces.person_numbers, rng)
                times = np.mean(strangers >= threshold) / rate
            cells = f"{times:.1f}", f"{missed:.0%}"
        yield cells
