"""False matches and misses at sites of 6, 10 and 30 people that have calibrated nothing.

Everybody is enrolled through the same camera. Strangers meet the threshold from the enrolled faces
alone, and owners the one after everybody has passed the door once. Strangers come from
`--strangers`, with one portrait a person. Owners come from `--owners`, with a sub-folder a person.
The thresholds are set by `decision`, without a database.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from gaussianface import Verifier
from gaussianface.arrays import Floats, Integers, Pixels
from gaussianface.decision.policy import Policy
from gaussianface.decision.site import Strangers
from gaussianface.decision.threshold import Measured
from gaussianface.errors import NoFaceError
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import choose
from gaussianface.models.bundle import Bundle
from gaussianface.storage.model_registry import Model
from gaussianface.training.data.damaged_portraits import CAMERAS, PORTRAIT, UNSEEN
from gaussianface.user_files.photo_files import entries_under, is_photo

SIZES, DRAWS, PHOTOS_AN_OWNER = (6, 10, 30), 150, 3
FOR_STRANGERS, FOR_OWNERS = Policy(1e-3), Policy(1e-4)


class Site:
    def __init__(self) -> None:
        bundle = Bundle.load()
        name, self._finder = bundle.manifest.default_method, bundle.pipeline.finder()
        self._verifier = Verifier(bundle)
        self.model = Model.of(bundle, name)

    def portrait(self, path: Path) -> Pixels:
        pixels = decode(path)
        return PORTRAIT.cut(pixels, choose(self._finder.find(pixels), "central", pixels).landmarks)

    def read(self, pixels: Pixels) -> list[Floats]:
        """The template, or nothing if no face is found."""
        with suppress(NoFaceError):
            return [*self._verifier.read(pixels, faces="central").template]
        return []

    def scores(self, probes: Floats, references: Floats) -> Floats:
        first, second = self.model.project(probes), self.model.project(references)
        return np.array([self.model.compare_projected(each[None], second).score for each in first])

    def threshold(self, policy: Policy, enrolled: Floats, door: Floats | None = None) -> float:
        """Each array has a score for each subject against each. `door` has a row for each try."""
        usual = self.model.usual
        once = np.where(np.tri(len(enrolled), k=-1), usual.among_strangers(enrolled), np.nan)
        measured = Measured(self.model.curve, Strangers.of(once, usual))
        if door is not None:
            others = np.where(np.eye(len(door)), np.nan, usual.among_strangers(door))
            measured = measured._replace(door=Strangers.of(others, usual))
        return measured.threshold(policy).score


def strangers(site: Site, photos: Sequence[Pixels], rng: np.random.Generator) -> str:
    templates = np.array([found[0] for each in photos if (found := site.read(each))])
    if len(templates) < 2 * max(SIZES):
        return "too few faces found"
    scores, rates = site.scores(templates, templates), defaultdict[str, list[np.floating]](list)
    for size, _ in product(SIZES, range(DRAWS)):
        staff, others = np.split(rng.permutation(len(templates)), [size])
        # All pairs of the other people measure the threshold better than a few badges would.
        pairs = scores[np.ix_(others, others)][np.triu_indices(len(others), 1)]
        at_site = site.threshold(FOR_STRANGERS, scores[np.ix_(staff, staff)])
        rates["no site"].append(np.mean(pairs >= site.model.curve.threshold(FOR_STRANGERS.fmr)))
        rates[f"{size} people"].append(np.mean(pairs >= at_site))
    times = (f"{name} x {np.mean(each) / FOR_STRANGERS.fmr:.1f}" for name, each in rates.items())
    return f"strangers: {', '.join(times)}"


def owners(site: Site, people: Sequence[Sequence[Pixels]], rng: np.random.Generator) -> str:
    """The share of owners who are missed, and how much more if one of them has a second id.

    A second id is the worst case of a twin. The threshold is tried on all the owners' last photos.
    """
    read = [[site.read(each) for each in photos] for photos in people]
    whole = np.array([[each[0] for each in own if each] for own in read if all(own)])
    if len(whole) < max(SIZES):
        return "too few owners found"
    count, references = len(whole), np.concatenate([whole[:, 0], whole[:, 2]])
    enrolled = site.scores(references, references)
    door = site.scores(np.concatenate([whole[:, 1]] * 2), references)
    own = site.scores(whole[:, 2], whole[:, 0]).diagonal()

    def missed(ids: Integers) -> float:
        chosen = np.ix_(ids, ids)
        return float(np.mean(own < site.threshold(FOR_OWNERS, enrolled[chosen], door[chosen])))

    figures = [f"no site {np.mean(own < site.model.curve.threshold(FOR_OWNERS.fmr)):.1%}"]
    for size in SIZES:
        draws = [rng.permutation(count)[:size] for _ in range(DRAWS)]
        plain = np.mean([missed(ids) for ids in draws])
        twice = np.mean([missed(np.append(ids[:-1], ids[0] + count)) for ids in draws])
        figures.append(f"{size} people {plain:.1%} ({100 * (twice - plain):+.1f})")
    return f"owners missed: {', '.join(figures)}"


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
        print("clean" if kind is np.asarray else kind.__name__)
        print(" ", strangers(site, [*map(kind, portraits)], rng))
        print(" ", owners(site, [[*map(kind, own)] for own in staff], rng), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strangers", type=Path, required=True, help="The Congress portraits")
    parser.add_argument("--owners", type=Path, required=True, help="ORL")
    parser.add_argument("--most", type=int, default=400, help="Of the strangers")
    arguments = parser.parse_args()
    measure(arguments.strangers, arguments.owners, arguments.most, [np.asarray, *CAMERAS, *UNSEEN])


if __name__ == "__main__":
    main()
