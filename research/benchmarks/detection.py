"""How many faces a bundle finds, and how many it sees where there are none."""

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gaussianface import Verifier
from gaussianface.imaging.decode import ImageSource, decode
from gaussianface.results import Face
from gaussianface.training.data.drawing import clipped
from gaussianface.user_files.photo_files import entries_under, is_photo
from research.networks.detector.pages import page

CHILDREN, PAGES = ("0-2", "3-9", "10-19"), 100
FIRST_TEST_FILE = 5478  # Those before it train the detector and the landmark network.
PROFILE_YAW = 50
GAINS, DIMMED_PHOTOS = (0.5, 0.3, 0.15), 500


def is_central(face: Face) -> bool:
    """Whether the face's box covers the photo's centre. A bystander must not count as found."""
    (width, height), box = face.image_size, face.box
    return box.x <= width / 2 <= box.x + box.width and box.y <= height / 2 <= box.y + box.height


def report_found(name: str, verifier: Verifier, photos: Iterable[Path]) -> None:
    found = [next(filter(is_central, verifier.detect(path)), None) for path in photos]
    faces = [face for face in found if face]
    codes = sorted({code for face in faces for code in face.warnings})
    shares = (f"{code} {np.mean([code in face.warnings for face in faces]):.1%}" for code in codes)
    print(f"{name}: {len(faces) / len(found):.1%} of {len(found)} found;", ", ".join(shares))
    profiles = sum(abs(face.quality.yaw) > PROFILE_YAW for face in faces)
    print(f"{name}: {profiles} found in profile, and {len(found) - len(faces)} not found at all")


def report_dark(name: str, verifier: Verifier, photos: Sequence[Path]) -> None:
    """The share of faces called `dark`, once all the photos are dimmed by the same factor."""
    shares, decoded = [], [*map(decode, photos[:DIMMED_PHOTOS])]
    for gain in GAINS:
        dimmed = (clipped(pixels * gain) for pixels in decoded)
        found = (next(filter(is_central, verifier.detect(each)), None) for each in dimmed)
        shares.append(np.mean(["dark" in face.warnings for face in found if face]))
    print(
        f"{name}, dark:", ", ".join(f"{s:.1%} at {g}" for g, s in zip(GAINS, shares, strict=True))
    )


def report_false(name: str, verifier: Verifier, pictures: dict[str, ImageSource]) -> None:
    started = time.process_time()
    counts = {label: len(verifier.detect(each)) for label, each in pictures.items()}
    each = 1000 * (time.process_time() - started) / len(counts)
    wrong = [label for label, count in counts.items() if count]
    print(f"{name}: {sum(counts.values())} faces in {len(counts)}, {each:.0f} ms each:", *wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--photos", type=Path, help="FairFace val, margin 1.25")
    parser.add_argument("--labels", type=Path, help="fairface_label_val.csv")
    parser.add_argument("--masked", type=Path, help="sources/rof-unseen")
    parser.add_argument("--no-people", type=Path, help="pictures that show nobody")
    arguments = parser.parse_args()
    verifier, rng = Verifier.load(arguments.model), np.random.default_rng(2**31)
    if arguments.photos:
        groups = defaultdict(list)
        with arguments.labels.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                path = arguments.photos / Path(row["file_name"]).name
                if row["age"] not in CHILDREN and int(path.stem) >= FIRST_TEST_FILE:
                    groups[row["race"]].append(path)
        for name, paths in sorted(groups.items()):
            report_found(name, verifier, paths)
            report_dark(name, verifier, paths)
    if arguments.masked:
        report_found("Masked", verifier, sorted(arguments.masked.glob("*/*mask*")))
    if arguments.no_people:
        pictures = filter(is_photo, entries_under(arguments.no_people))
        report_false("No people", verifier, {path.name: path for path in pictures})
    report_false("Text", verifier, {f"page-{n}": np.rot90(page(rng), n) for n in range(PAGES)})


if __name__ == "__main__":
    main()
