"""False-match rates within the groups that FairFace's own labels give. Nothing is inferred."""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.models.bundle import Bundle
from gaussianface.results import Quality
from gaussianface.training.data.datasets import Dataset, read_unlabelled
from gaussianface.training.data.downloads import SFACE
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.measure.scoring import impostor_scores, templates_of
from gaussianface.training.outside.graph import adapt
from gaussianface.training.recipe import NetworkRecipe
from research.benchmarks.detection import PROFILE_YAW

YOUNG = ("0-2", "3-9", "10-19")
RATES = (1e-3, 1e-4)
SURELY_ONE_PERSON = 0.55  # SFace's cosine. OpenCV calls 0.363 a match.


def count_repeats(reference: Extractor, dataset: Dataset, matched: list[Path]) -> int:
    """How many matched pairs really show one person, by SFace's verdict.

    FairFace has no identity labels, and some people recur. `matched` lists each pair's two photos
    one after the other.
    """
    if not matched:
        return 0
    faces = reference.extract(dataset.of_photos(set(matched)), ["embedding"])
    embeddings = faces.descriptors["embedding"][faces.rows_of(matched)]
    return int(np.sum(np.vecdot(embeddings[::2], embeddings[1::2]) >= SURELY_ONE_PERSON))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="FairFace val, margin 1.25")
    parser.add_argument("--labels", type=Path, required=True, help="fairface_label_val.csv")
    parser.add_argument("--weights", type=Path, help="YuNet and SFace; else from Hugging Face")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--method", default="fused")
    arguments = parser.parse_args()
    bundle = Bundle.load(arguments.model)
    method, calibration = bundle.methods[arguments.method], bundle.curves[arguments.method]
    dataset = replace(read_unlabelled(arguments.photos), tight=False)
    extractor = Extractor(bundle.pipeline, DEFAULT_CACHE)
    faces = extractor.extract(dataset, {*method.needs, "quality"})
    templates = templates_of(method, faces)

    groups: dict[str, list[Path]] = {}
    with arguments.labels.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            names = [f"Adults, {row['race']}", f"Adults, all {row['gender'].lower()}"]
            if row["age"] in YOUNG:
                names = [f"Under 20, {row['race']}", f"Under 20, all aged {row['age']}"]
            for name in names:
                groups.setdefault(name, []).append(arguments.photos / Path(row["file_name"]).name)

    turned = np.abs([Quality(*each).yaw for each in faces.descriptors["quality"]]) > PROFILE_YAW
    adults = {*groups["Adults, all female"], *groups["Adults, all male"]}
    groups["Adults in profile"] = [path for path in faces.take(turned).paths if path in adults]

    sface = adapt(SFACE.read(arguments.weights, DEFAULT_CACHE), NetworkRecipe(file="sface"))
    reference = Extractor(replace(bundle.pipeline, network=sface), DEFAULT_CACHE)
    print(
        "| Group | Photos | No face found | Asked 1e-3 | Asked 1e-4 | The same, without repeats |"
    )
    print("|---" * 6 + "|")
    for name, paths in sorted(groups.items()):
        rows = (rows := faces.rows_of(paths))[rows >= 0]
        scores, pairs = impostor_scores(method, templates[rows], rows, np.random.default_rng(0))
        lax, strict = (scores >= calibration.threshold(rate) for rate in RATES)
        matched = [faces.paths[row] for row in pairs[strict].ravel().tolist()]
        strangers = strict.sum() - count_repeats(reference, dataset, matched)
        print(
            f"| {name} | {len(paths)} | {1 - len(rows) / len(paths):.1%} | {lax.mean():.1e} "
            f"| {strict.mean():.1e} | {strangers / len(scores):.1e} |"
        )


if __name__ == "__main__":
    main()
