"""How long `gaussianface enrol` takes for one photo each of LFW View 1's test people."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gaussianface.training.data.lfw import Lfw
from research.benchmarks.service import running


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--people", type=int, default=1000)
    arguments = parser.parse_args()
    dataset = Lfw(arguments.data).test_people()
    photos = list(dict(zip(dataset.people, dataset.paths, strict=True)).values())
    with tempfile.TemporaryDirectory() as folder, running() as service:
        for number, photo in enumerate(photos[: arguments.people]):
            Path(folder, f"{number:05}.jpg").symlink_to(photo.resolve())
        url = f"http://127.0.0.1:{service.port}"
        for run in ("First run", "Again"):
            command = [sys.executable, "-m", "gaussianface", "enrol", folder, "--url", url]
            started = time.perf_counter()
            lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
            seconds, twins = time.perf_counter() - started, sum("also matches" in x for x in lines)
            print(f"{run}: {seconds:.0f} s. {lines[-1]} Taken for another subject: {twins}.")


if __name__ == "__main__":
    main()
