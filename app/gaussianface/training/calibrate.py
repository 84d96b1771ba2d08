"""Calibrate a bundle for a site: score its camera's photos, raise the thresholds, and save."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.models.bundle import Bundle, Manifest, check_free, save_calibrated
from gaussianface.pipeline.rates import rate_for_each
from gaussianface.training.data.datasets import read_people_folders, read_references
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.fingerprints import fingerprints_of
from gaussianface.training.data.splits import at_most_each
from gaussianface.training.fit.site import site_thresholds
from gaussianface.training.measure.scoring import templates_of
from gaussianface.training.progress import console, stage

# The most photos used of one person. More would add time, and no evidence about other people.
MOST_PHOTOS = 20
LARGE_SITE = 1000
MOST_PAIRS, REPORTED_RATES = 300_000, (1e-2, 1e-3, 1e-4)
# Two names look like one person if their mean score is this far along the way from strangers'
# scores to a person's own.
REPEAT_SHARE = 0.65


class SiteScores(NamedTuple):
    scores: Floats
    people: Integers
    """Each pair's two people, of shape (pairs, 2), as positions in `names`."""
    names: list[str]

    @property
    def same(self) -> Flags:
        same: Flags = self.people[:, 0] == self.people[:, 1]
        return same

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
    datasets = [read_people_folders(data), *([read_references(references)] if references else [])]
    needs = {need for method in base.methods.values() for need in method.needs}
    # The cache is not kept, since a site's descriptors are biometric data too.
    with tempfile.TemporaryDirectory(dir=out.resolve().parent, prefix=".") as cache:
        extractor = Extractor(base.pipeline, Path(cache))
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
            if name == default:
                _warn_of_repeated_people(scored)
            strangers = scored.scores[~scored.same], scored.people[~scored.same]
            curves[name] = site_thresholds(before, *strangers, rng)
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


def _warn_of_repeated_people(scored: SiteScores) -> None:
    """Warn of two names that seem to be one person, which would raise every threshold.

    Their pairs still count as impostor pairs, because they may be look-alikes.
    """
    if not scored.same.any():
        return
    pairs, index = np.unique(np.sort(scored.people, axis=1), axis=0, return_inverse=True)
    means = np.bincount(index, scored.scores) / np.bincount(index)
    own = pairs[:, 0] == pairs[:, 1]
    strangers, usual = np.median(means[~own]), np.median(means[own])
    # Each person's mean score against their own photos.
    likeness = np.full(len(scored.names), usual)
    likeness[pairs[own, 0]] = means[own]
    bar = np.maximum(likeness[pairs].mean(1), usual) - strangers
    for first, second in pairs[~own & (means - strangers >= REPEAT_SHARE * bar)][:10]:
        console.print(
            f"Warning: {scored.names[first]} and {scored.names[second]} look like one person. "
            "If they are, give them one name and calibrate again."
        )
