"""Calibrate on half of a set's people, and measure on the other half; then the other way round.

For a fair test, `--model` should be a bundle that has learnt from none of these people.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.models.bundle import Bundle
from gaussianface.training.calibrate import calibrate_bundle
from gaussianface.training.data.datasets import FIXED_LANDMARKS_FILE, read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.measure.trials import run_trials

RATES = (1e-2, 1e-3)


def link(photos: list[Path], folder: Path, out: Path) -> Path:
    """Fill `out` with links to these photos of `folder`."""
    for path in (*photos, *folder.glob(FIXED_LANDMARKS_FILE)):
        (name := out / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        name.symlink_to(path.resolve())
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", type=Path, required=True, help="one sub-folder a person")
    parser.add_argument("--named", default="", help="only photos with this in their names")
    arguments = parser.parse_args()
    base, dataset = Bundle.load(arguments.model), read_people_folders(arguments.data)
    name = base.manifest.default_method
    dataset = dataset.of_photos({path for path in dataset.paths if arguments.named in path.name})
    faces = Extractor(base.pipeline, DEFAULT_CACHE).extract(dataset, base.methods[name].needs)
    for half in (0, 1):
        mine = faces.person_numbers % 2 == half
        with tempfile.TemporaryDirectory() as scratch:
            photos = link([*faces.take(mine).paths], arguments.data, Path(scratch, "photos"))
            calibrate_bundle(base, photos, None, Path(scratch, "site"))
            site = Bundle.load(Path(scratch, "site"))
        trials = run_trials(base.methods[name], faces.take(~mine))
        print(f"Calibrated on {len(np.unique(faces.people[mine]))} people")
        for rate in RATES:
            for when, bundle in {"before": base, "after": site}.items():
                threshold = bundle.curves[name].threshold(rate)
                print(
                    f"  Asked {rate:g}, {when}: false matches "
                    f"{trials.false_match_rate(threshold):.1e}, "
                    f"misses {trials.miss_rate(threshold):.1%}"
                )


if __name__ == "__main__":
    main()
