"""A liveness model's errors at its own threshold, and its time. No setting is chosen here."""

import argparse
import csv
import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import cv2
from sklearn.metrics import roc_auc_score

from gaussianface.imaging.detected_photo import decode_and_detect
from gaussianface.imaging.face_finder import FaceFinder
from gaussianface.liveness.calibration import score_photos
from gaussianface.liveness.model import LivenessModel
from gaussianface.models.bundle import Bundle

ATTACK_KIND = re.compile(r"ipad_video|iphone_video|printed_photo")
CHILDREN = ("0-2", "3-9", "10-19")


def report_msu(folder: Path, model: LivenessModel, finder: FaceFinder) -> None:
    """Print the errors on MSU-MFSD. A photo without a face counts as refused, live or not."""
    kinds, scores, threshold = defaultdict(list), {}, model.recipe.threshold
    for path in sorted(folder.glob("*/*.jpg")):
        kinds[kind[0] if (kind := ATTACK_KIND.search(path.name)) else "live"].append(path)
    for name, paths in kinds.items():
        found = score_photos(paths, model, finder)
        scores[name] = [found.by_photo.get(path, 0) for path in paths]
        print(
            f"{name}: {found.passing(threshold)} of {len(paths)} pass, {len(found.left_out)} unread"
        )
    live = scores.pop("live")
    attacks = [score for each in scores.values() for score in each]
    area = roc_auc_score([1] * len(live) + [0] * len(attacks), live + attacks)
    cut = sorted(live)[len(live) // 10]
    print(
        f"Area under the curve: {area:.3f}. Where it refuses {len(live) // 10} live faces, "
        f"{sum(score >= cut for score in attacks) / len(attacks):.1%} of attacks pass"
    )
    seconds = []
    for path in kinds["live"]:
        photo, faces = decode_and_detect(path, finder)
        started = time.process_time()
        model.score(photo.pixels, faces[0])
        seconds.append(time.process_time() - started)
    print(f"The crop and the network take {1000 * median(seconds):.1f} ms a frame")


def report_groups(
    photos: Path, labels: Path, most: int, model: LivenessModel, finder: FaceFinder
) -> None:
    """Print the share of live adults' faces refused, in each group of FairFace's own labels."""
    groups = defaultdict(list)
    with labels.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if row["age"] not in CHILDREN:
                groups[row["race"]].append(photos / Path(row["file_name"]).name)
    for name, paths in sorted(groups.items()):
        scores = score_photos(paths[:most], model, finder, "central")
        refused = 1 - scores.passing(model.recipe.threshold) / len(scores.by_photo)
        print(f"{name}: {refused:.1%} of {len(scores.by_photo)} refused")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--msu", type=Path, help="MSU-MFSD's stills, in real/ and attack/")
    parser.add_argument("--photos", type=Path, help="FairFace val, margin 1.25")
    parser.add_argument("--labels", type=Path, help="fairface_label_val.csv")
    parser.add_argument("--each", type=int, default=300, help="photos of each group")
    parser.add_argument("--liveness-model", required=True, help="a liveness model's folder")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    model, finder = LivenessModel.load(arguments.liveness_model), Bundle.load().pipeline.finder()
    if arguments.msu:
        report_msu(arguments.msu, model, finder)
    if arguments.photos:
        report_groups(arguments.photos, arguments.labels, arguments.each, model, finder)


if __name__ == "__main__":
    main()
