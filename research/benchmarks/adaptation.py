"""Error rates in a new domain, before and after training on 30 of its people.

The rates are measured on the domain's other people.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.models.bundle import Bundle
from gaussianface.training.build import build_bundle
from gaussianface.training.data.datasets import FIXED_LANDMARKS_FILE, Dataset, read_people_folders
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import read_recipe

PEOPLE = 30
PHOTOS = 6
ASKED = 0.05


def copy_target_photos(
    domain: Dataset, people: set[str], folder: Path, rng: np.random.Generator
) -> None:
    """Make a training folder with `PHOTOS` random photos of each of these people."""
    for person in sorted(people):
        (folder / person).mkdir(parents=True)
        paths = domain.of_people({person}, person).paths
        for row in rng.permutation(len(paths))[:PHOTOS]:
            shutil.copy(paths[row], folder / person)
    if domain.landmarks is not None:
        shutil.copy(domain.root / FIXED_LANDMARKS_FILE, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", required=True, help="a bundle trained on the source alone")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("domains", type=Path, nargs="+")
    arguments = parser.parse_args()
    pretrained, recipe = (
        load_pretrained(DEFAULT_CACHE),
        read_recipe("gaussianface-paper", methods=["2d-jb", "bc"]),
    )
    for domain in map(read_people_folders, arguments.domains):
        rng = np.random.default_rng(0)
        people = rng.permutation(sorted(set(domain.people))).tolist()
        others = domain.of_people(set(people[PEOPLE:]), domain.name)
        test = pretrained.extractor.extract(others, recipe.descriptors)
        bundles = {"source alone": Bundle.load(arguments.before)}
        with tempfile.TemporaryDirectory() as scratch:
            copy_target_photos(domain, set(people[:PEOPLE]), target := Path(scratch, "target"), rng)
            for name, sources in {"target alone": [], "both": [arguments.source]}.items():
                build_bundle(recipe, target, sources, pretrained, Path(scratch, name))
                bundles[name] = Bundle.load(Path(scratch, name))
        for method in recipe.methods:
            for name, bundle in bundles.items():
                trials = run_trials(bundle.methods[method], test, others)
                calibration = bundle.curves[method]
                threshold = calibration.threshold(asked := max(ASKED, calibration.min_fmr))
                print(
                    f"{domain.name} ({len(people) - PEOPLE} test people), {method}, {name}: "
                    f"accuracy {trials.balanced_accuracy():.1%}; asked {asked:.0%}, false matches "
                    f"{trials.false_match_rate(threshold):.1%}, "
                    f"misses {trials.miss_rate(threshold):.1%}"
                )


if __name__ == "__main__":
    main()
