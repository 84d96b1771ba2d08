"""Calibrate a bundle for a site: score its camera's photos, raise the thresholds, and save."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.decision.rates import rate_for_each
from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.models.bundle import Bundle, Manifest, check_free, save_calibrated
from gaussianface.pipeline.site_calibration import usual_strangers
from gaussianface.scratch import scratch_folder
from gaussianface.training.data.datasets import read_named_photos, read_people_folders
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.fingerprints import fingerprints_of
from gaussianface.training.data.splits import at_most_each
from gaussianface.training.fit.site import ImpostorPairs, site_thresholds
from gaussianface.training.measure.scoring import templates_of
from gaussianface.training.progress import console, stage

# The most photos used of one person. More would add time, and no evidence about other people.
MOST_PHOTOS = 20
LARGE_SITE = 1000
MOST_PAIRS, REPORTED_RATES = 300_000, (1e-2, 1e-3, 1e-4)


class SiteScores(NamedTuple):
    scores: Floats
    people: Integers
    """Each pair's two people, of shape (pairs, 2), as positions in `names`."""
    names: list[str]

    @property
    def same(self) -> Flags:
        same: Flags = self.people[:, 0] == self.people[:, 1]
        return same

    @property
    def impostor_pairs(self) -> ImpostorPairs:
        return ImpostorPairs(self.scores[~self.same], self.people[~self.same])

    def errors(self, threshold: float) -> dict[str, float | None]:
        """The shares of impostor pairs that match, and of genuine pairs that do not, if any."""
        matched = self.scores >= threshold
        return {
            "threshold": threshold,
            "false_match_rate": float(matched[~self.same].mean()),
            "miss_rate": float((~matched)[self.same].mean()) if self.same.any() else None,
        }


def calibrate_bundle(base: Bundle, data: Path, references: Path | None, out: Path) -> Manifest:
    """Write a copy of `base` whose thresholds hold on the photos in `data`.

    With `references`, each pair is one of those against one from `data`. The manifest's
    `validation` has each method's errors on these pairs, before and after.
    """
    check_free(out)
    rng = np.random.default_rng(0)
    datasets = [read_people_folders(data), *([read_named_photos(references)] if references else [])]
    needs = {need for method in base.methods.values() for need in method.needs}
    # The cache is not kept, since a site's descriptors are biometric data too.
    with scratch_folder(out.resolve().parent) as cache:
        extractor = Extractor(base.pipeline, cache)
        sets = [extractor.extract(at_most_each(d, MOST_PHOTOS, rng), needs) for d in datasets]
    if references and (unknown := sorted(set(sets[0].people) - set(datasets[1].people))):
        advice = "Name each person alike in both, or their own photos count as false matches."
        if len(unknown) == len(set(sets[0].people)):
            raise DatasetError(f"No name in {data} is also in {references}. {advice}")
        console.print(f"Warning: {references} lacks {', '.join(unknown)}. {advice}")
    curves: dict[str, Curve] = {}
    figures: dict[str, Any] = {}
    default = base.manifest.default_method
    for name, method in sorted(base.methods.items(), key=lambda item: item[0] != default):
        with stage(f"Calibrating {name}"):
            scored, before = score_site(method, sets, rng), base.curves[name]
            usual, pairs = usual_strangers(base, name), scored.impostor_pairs
            if name == default:  # It comes first, and is the best at telling who is who.
                _warn_of_repeated_people(repeated := pairs.of_one_person(usual), scored.names)
            kept = ~pairs.among(repeated)
            strangers = ImpostorPairs(pairs.scores[kept], pairs.people[kept])
            curves[name] = site_thresholds(before, usual, strangers, rng)
            figures[name] = _figures(scored, before, curves[name])
    roles = zip(("site", "site's references"), sets, strict=False)
    photos = [path for faces in sets for path in faces.paths]
    manifest = base.manifest.model_copy(
        update={
            "validation": figures,
            "evaluation": {},
            "training_data": base.manifest.training_data
            + [{"role": role, **faces.summary()} for role, faces in roles],
            "training_fingerprints": fingerprints_of(photos, base.manifest.training_fingerprints),
        }
    )
    return save_calibrated(replace(base, manifest=manifest, curves=curves), out)


def score_site(method: Method, sets: list[Faces], rng: np.random.Generator) -> SiteScores:
    """Score the pairs within one set of faces, or across two; a sample if they are too many."""
    names, people = np.unique(np.concatenate([each.people for each in sets]), return_inverse=True)
    if len(names) < 2:
        raise DatasetError("One person is too few to calibrate on. Make one sub-folder a person.")
    first, last = len(sets[0]), len(sets[-1])
    # Within one set, each pair is drawn in both orders, and one of them is dropped.
    most = min(MOST_PAIRS, method.most_pairs // 4) * (2 if len(sets) == 1 else 1)
    drawn = rng.choice(first * last, min(most, first * last), replace=False)
    pairs = np.column_stack([drawn // last, len(people) - last + drawn % last])
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    templates = np.concatenate([templates_of(method, each) for each in sets])
    return SiteScores(compare_pairs(method, templates, pairs).score, people[pairs], names.tolist())


def _figures(scored: SiteScores, before: Curve, after: Curve) -> dict[str, Any]:
    return {
        "genuine_pairs": int(scored.same.sum()),
        "impostor_pairs": int((~scored.same).sum()),
        "min_fmr": after.min_fmr,
        "min_measured_fmr": after.min_measured_fmr,
        **{
            name: {
                f"{rate:g}": scored.errors(calibration.threshold(rate))
                for rate in dict.fromkeys(max(rate, after.min_fmr) for rate in REPORTED_RATES)
            }
            for name, calibration in {"before": before, "at_fmr": after}.items()
        },
        "searches": [*_searches(scored, after)],
    }


def _searches(scored: SiteScores, calibration: Curve) -> Iterator[dict[str, Any]]:
    """The misses of a search among the site's people, and among 1,000, at each supported rate."""
    for subjects, fmr in product(sorted({len(scored.names), LARGE_SITE}), REPORTED_RATES):
        if (rate := rate_for_each(fmr, subjects)) >= calibration.min_fmr:
            missed = scored.errors(calibration.threshold(rate))["miss_rate"]
            yield {"subjects": subjects, "fmr": fmr, "miss_rate": missed}


def _warn_of_repeated_people(repeated: Integers, names: list[str]) -> None:
    for first, second in repeated[:10]:
        console.print(
            f"Warning: {names[first]} and {names[second]} look like one person, or like twins. "
            "Their photos do not count as strangers'."
        )
