"""Misses and false admissions on LFW View 1's test people: 1,000 enrol, and the rest do not."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from gaussianface import Verifier
from gaussianface.arrays import Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.decision.rates import search_threshold
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import NoFaceError
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.people.enrolment import refusals
from gaussianface.training.data.lfw import Lfw

SUBJECTS, DRAWS = 1000, 5
PAIR_RATES, SEARCHES = (1e-3, 1e-4), ((100, 1e-3), (SUBJECTS, 1e-2), (SUBJECTS, 1e-3))


def mean_by_person(values: Floats, people: Integers) -> float:
    people = np.unique(people, return_inverse=True)[1]
    return float(np.mean(np.bincount(people, values) / np.bincount(people)))


def errors(
    calibration: Curve, scores: Floats, people: Integers, subjects: Integers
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
        matches = scores >= calibration.threshold(fmr)
        yield row("Verify", fmr, ~matches[own], matches[stranger].mean(1))
    for size, fmr in SEARCHES:
        # Galleries of this size that together hold every subject.
        starts = range(0, len(subjects), size)
        galleries = [np.arange(start, start + size) % len(subjects) for start in starts]
        threshold = search_threshold(calibration, fmr, size)
        best = np.column_stack([scores[:, gallery].max(1) for gallery in galleries])
        best_in_own = best[member, own[member].argmax(1) // size]
        found = (scores[own] >= threshold) & (scores[own] == best_in_own)
        yield row(f"Identify among {size}", fmr, ~found, (best[stranger] >= threshold).mean(1))


def all_latents(method: Method, templates: dict[int, Floats], photos: int) -> Floats:
    """The mean and the variance for every two photos. One without a face matches nothing."""
    latents = np.zeros((2, photos, photos), np.float32)
    latents[0] = -np.inf
    pairs = np.transpose(np.triu_indices(len(templates), 1))
    first, second = np.array([*templates])[pairs].T
    compared = compare_pairs(method, np.vstack([*templates.values()]), pairs)
    latents[:, first, second] = latents[:, second, first] = compared
    return latents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    name = bundle.manifest.default_method
    verifier, templates = Verifier(bundle), {}
    people = np.unique(dataset.people, return_inverse=True)[1]
    fit = np.zeros(len(people), bool)
    for number, path in enumerate(dataset.paths):
        with suppress(NoFaceError):
            reading = verifier.read(path, faces="central")
            templates[number] = reading.template
            fit[number] = not refusals(reading)
    print(f"Enrolment would refuse {1 - fit.mean():.1%} of the photos")
    latents = all_latents(bundle.methods[name], templates, len(people))

    rng, table = np.random.default_rng(0), defaultdict(list)
    for _ in range(DRAWS):
        subjects = rng.choice(np.unique(people[fit]), SUBJECTS, replace=False)
        photos = [rng.permutation(np.flatnonzero(fit & (people == who))) for who in subjects]
        for most in (1, 3):
            # One photo stays back for the door, where a person has two or more.
            enrolled = [each[: max(1, min(most, len(each) - 1))] for each in photos]
            probes = np.setdiff1d(np.arange(len(people)), np.concatenate(enrolled))
            # As in the service, a subject's faces are averaged before they are scored.
            means = [latents[:, each].mean(1)[:, probes] for each in enrolled]
            scores = Latent(*np.stack(means, axis=-1)).score
            for label, shares in errors(bundle.curves[name], scores, people[probes], subjects):
                table[f"{label} | up to {most}"].append(shares)
    print("| Route | Asked | Faces enrolled | Strangers admitted | Subjects missed |")
    for label, draws in table.items():
        admitted, missed = np.mean(draws, axis=0)
        print(f"| {label} | {admitted:.1e} | {missed:.1%} |")


if __name__ == "__main__":
    main()
