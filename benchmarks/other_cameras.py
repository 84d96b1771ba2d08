"""Error rates within each source set, on people whom the model has not learnt from.

The shipped bundle has learnt from all of them, so this fits its recipe again on half of each set's
people, and measures on the other half.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from gaussianface.bundle import Bundle
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.training.build import build_bundle
from gaussianface.training.data.datasets import FIXED_LANDMARKS_FILE, Dataset, read_people_folders
from gaussianface.training.data.faces import Faces
from gaussianface.training.measure.trials import run_trials
from gaussianface.training.pretrained import load_pretrained
from gaussianface.training.recipe import read_recipe

ASKED = 1e-3


def linked_half(folder: Path, half: int, out: Path) -> Path:
    """Fill `out` with links to every second person of `folder`, starting at `half` (0 or 1)."""
    out.mkdir(parents=True)
    people = sorted(path for path in folder.iterdir() if path.is_dir())
    for path in (*people[half::2], *folder.glob(FIXED_LANDMARKS_FILE)):
        (out / path.name).symlink_to(path.resolve())
    return out


def by_condition(dataset: Dataset) -> list[Dataset]:
    """Split a set into plain photos and photos in sunglasses, by ROF's file names.

    Masked faces are left out, since too few of them are detected to measure.
    """
    plain = {path for path in dataset.paths if "_wearing" not in path.name}
    sunglasses = {path for path in dataset.paths if "sunglasses" in path.name}
    parts = {dataset.name: plain, f"{dataset.name}, in sunglasses": sunglasses}
    return [replace(dataset.of_photos(paths), name=name) for name, paths in parts.items() if paths]


def report(bundle: Bundle, dataset: Dataset, faces: Faces) -> None:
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
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--unlabelled", type=Path, required=True, help="FairFace train")
    parser.add_argument("--source", type=Path, action="append", required=True)
    arguments = parser.parse_args()
    recipe = read_recipe("fused", methods=["fused", "2d-jb"])
    pretrained = load_pretrained(DEFAULT_CACHE, unlabelled=arguments.unlabelled)
    with tempfile.TemporaryDirectory() as scratch:
        learnt, tested = (
            [
                linked_half(each, half, Path(scratch, str(half), each.name))
                for each in arguments.source
            ]
            for half in (0, 1)
        )
        build_bundle(recipe, arguments.data, learnt, pretrained, Path(scratch, "bundle"))
        bundle = Bundle.load(Path(scratch, "bundle"))
        for folder in tested:
            for dataset in by_condition(read_people_folders(folder)):
                report(bundle, dataset, pretrained.extractor.extract(dataset, recipe.descriptors))


if __name__ == "__main__":
    main()
