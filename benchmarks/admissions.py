"""Misses and false admissions on LFW View 1's test people: 1,000 enrol, and the rest do not."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.results import Quality
from gaussianface.subjects.enrolment import REMEDIES
from gaussianface.subjects.search.rates import search_threshold
from gaussianface.subjects.storage.model_registry import Model
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.measure.scoring import templates_of

SUBJECTS, DRAWS = 1000, 5
PAIR_RATES, SEARCHES = (1e-3, 1e-4), ((100, 1e-3), (SUBJECTS, 1e-2), (SUBJECTS, 1e-3))


def mean_by_person(values: Floats, people: Integers) -> float:
    people = np.unique(people, return_inverse=True)[1]
    return float(np.mean(np.bincount(people, values) / np.bincount(people)))


def errors(
    model: Model, scores: Floats, people: Integers, subjects: Integers
) -> Iterator[tuple[str, list[float]]]:
    """For each route and rate, the shares of strangers admitted and of subjects missed.

    `scores` has a row for each probe and a column for each subject.
    """
    own = people[:, None] == subjects
    member, stranger = own.any(1), ~own.any(1)

    def row(kind: str, fmr: float, missed: Floats, admitted: Floats) -> tuple[str, list[float]]:
        shares = [
            mean_by_person(admitted, people[stranger]),
            mean_by_person(missed, people[member]),
        ]
        return f"{kind} | {fmr:g}", shares

    for fmr in PAIR_RATES:
        matches = scores >= model.calibration.threshold(fmr)
        yield row("Verify", fmr, ~matches[own], matches[stranger].mean(1))
    for size, fmr in SEARCHES:
        # Galleries of this size that together hold every subject.
        starts = range(0, len(subjects), size)
        galleries = [np.arange(start, start + size) % len(subjects) for start in starts]
        threshold = search_threshold(model.calibration, fmr, size)
        best = np.column_stack([scores[:, gallery].max(1) for gallery in galleries])
        best_in_own = best[member, own[member].argmax(1) // size]
        found = (scores[own] >= threshold) & (scores[own] == best_in_own)
        yield row(f"Identify among {size}", fmr, ~found, (best[stranger] >= threshold).mean(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    name = bundle.manifest.default_method
    model = Model("", Path(), name, bundle.methods[name], bundle.calibrations[name], "")
    faces = Extractor(bundle.pipeline, DEFAULT_CACHE).extract(dataset, model.method.needs)
    templates, rows = templates_of(model.method, faces), faces.rows_of(dataset.paths)
    people = np.unique(dataset.people, return_inverse=True)[1]
    faults = [REMEDIES.keys() & Quality(*each).warnings() for each in faces.descriptors["quality"]]
    fit = np.array([row >= 0 and not faults[row] for row in rows])
    print(f"Enrolment would refuse {1 - fit.mean():.1%} of the photos")

    rng, table = np.random.default_rng(0), defaultdict(list)
    for _ in range(DRAWS):
        subjects = rng.choice(np.unique(people[fit]), SUBJECTS, replace=False)
        photos = [rng.permutation(np.flatnonzero(fit & (people == who))) for who in subjects]
        for most in (1, 3):
            # One photo stays back for the door, where a person has two or more.
            enrolled = [each[: max(1, min(most, len(each) - 1))] for each in photos]
            probes = np.setdiff1d(np.arange(len(rows)), np.concatenate(enrolled))
            references = [templates[rows[each]] for each in enrolled]
            scores = np.full((len(probes), SUBJECTS), -np.inf)  # Where no face was found.
            for at, row in enumerate(rows[probes]):
                if row >= 0:
                    scores[at] = model.compare_with_subjects(templates[[row]], references).score
            for label, shares in errors(model, scores, people[probes], subjects):
                table[f"{label} | up to {most}"].append(shares)
    print("| Route | Asked | Faces enrolled | Strangers admitted | Subjects missed |")
    for label, draws in table.items():
        admitted, missed = np.mean(draws, axis=0)
        print(f"| {label} | {admitted:.1e} | {missed:.1%} |")


if __name__ == "__main__":
    main()
