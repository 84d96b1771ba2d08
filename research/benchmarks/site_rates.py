"""False matches and misses at a site of 30 people that has calibrated nothing.

Everybody is enrolled through the damaged camera. Strangers meet the threshold from the enrolled
faces alone, and owners the one after everybody has passed the door once. Strangers come from
`--strangers`, with one portrait a person. Owners come from `--owners`, with a sub-folder a person.
The thresholds are set by the service's own classes, without its database.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from gaussianface import Verifier
from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import NoFaceError
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import choose
from gaussianface.models.bundle import Bundle
from gaussianface.people.site_rates.sample import EnrolledSample
from gaussianface.pipeline.decisions import threshold_for
from gaussianface.pipeline.site_tail import SiteTail
from gaussianface.storage.model_registry import Model
from gaussianface.training.data.damaged_portraits import CAMERAS, PORTRAIT, UNSEEN
from gaussianface.user_files.photo_files import entries_under, is_photo

PEOPLE, DRAWS, ASKED, PHOTOS_AN_OWNER = 30, 60, 1e-3, 3


class Site:
    def __init__(self) -> None:
        bundle = Bundle.load()
        name, self._finder = bundle.manifest.default_method, bundle.pipeline.finder()
        self._verifier, method = Verifier(bundle), bundle.methods[name]
        self.model = Model(bundle.id, bundle.folder, name, method, bundle.curves[name], "")

    def portrait(self, path: Path) -> Pixels:
        pixels = decode(path)
        return PORTRAIT.cut(pixels, choose(self._finder.find(pixels), "central", pixels).landmarks)

    def read(self, pixels: Pixels) -> tuple[Floats, bool] | None:
        """The template, and whether the reply warns of the photo. None if no face is found."""
        with suppress(NoFaceError):
            found = self._verifier.read(pixels, faces="central")
            return found.template[0], bool(found.warnings)
        return None

    def scores(self, probes: Floats, references: Floats) -> Floats:
        first, second = self.model.project(probes), self.model.project(references)
        return np.array([self.model.compare_projected(each[None], second).score for each in first])

    def threshold(self, references: Floats, tries: Floats | None = None) -> float:
        """From the enrolled faces alone, or also from one try by each of them."""
        model, numbers = self.model, np.arange(len(references))
        sample = EnrolledSample.of(model, numbers, references)
        tails = [sample.tail]
        if tries is not None:
            rows = [sample.scores_of(model, p[None], n) for n, p in enumerate(model.project(tries))]
            tails.append(SiteTail.of(np.array(rows)))
        return threshold_for(model.curve, ASKED, tails=tails).score


def strangers(site: Site, photos: Sequence[Pixels], rng: np.random.Generator) -> str:
    templates = np.array([found[0] for each in photos if (found := site.read(each))])
    if len(templates) < 2 * PEOPLE:
        return "too few faces found"
    scores, rates = site.scores(templates, templates), []
    for _ in range(DRAWS):
        staff, others = np.split(rng.permutation(len(templates)), [PEOPLE])
        # All pairs of the other people measure the threshold better than 30 badges would.
        pairs = scores[np.ix_(others, others)][np.triu_indices(len(others), 1)]
        thresholds = site.model.curve.threshold(ASKED), site.threshold(templates[staff])
        rates.append([np.mean(pairs >= each) / ASKED for each in thresholds])
    (before, after), worst = np.mean(rates, 0), np.quantile(rates, 0.9, 0)[1]
    return f"strangers x {before:.1f} without the site, x {after:.1f} with (9 in 10: {worst:.1f})"


def owners(site: Site, people: Sequence[Sequence[Pixels]]) -> str:
    read = [[site.read(each) for each in photos] for photos in people]
    whole = [[each for each in own if each] for own in read if all(own)][:PEOPLE]
    if len(whole) < PEOPLE // 2:
        return "too few owners found"
    references, first, second = (np.array([own[n][0] for own in whole]) for n in range(3))
    missed = site.scores(second, references).diagonal() < site.threshold(references, first)
    unwarned = missed & ~np.array([own[0][1] or own[2][1] for own in whole])
    return f"{missed.sum()} of {len(whole)} owners missed, {unwarned.sum()} without a warning"


def measure(
    stranger_folder: Path,
    owner_folder: Path,
    most: int,
    kinds: Sequence[Callable[[Pixels], Pixels]],
) -> None:
    site, rng = Site(), np.random.default_rng(0)
    portraits, people = [], defaultdict[Path, list[Pixels]](list)
    for path in [each for each in entries_under(stranger_folder) if is_photo(each)][-most:]:
        with suppress(NoFaceError):
            portraits.append(site.portrait(path))
    for path in filter(is_photo, entries_under(owner_folder)):
        if len(people[path.parent]) < PHOTOS_AN_OWNER:
            people[path.parent].append(site.portrait(path))
    staff = [own for own in people.values() if len(own) == PHOTOS_AN_OWNER]
    for kind in kinds:
        false_matches = strangers(site, [*map(kind, portraits)], rng)
        misses = owners(site, [[*map(kind, own)] for own in staff])
        print(
            f"{'clean' if kind is np.asarray else kind.__name__}: {false_matches}; {misses}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", type=Path, required=True, help="The Congress portraits")
    parser.add_argument("--owners", type=Path, required=True, help="ORL")
    parser.add_argument("--most", type=int, default=200, help="Of the strangers")
    arguments = parser.parse_args()
    measure(arguments.strangers, arguments.owners, arguments.most, [np.asarray, *CAMERAS, *UNSEEN])


if __name__ == "__main__":
    main()
