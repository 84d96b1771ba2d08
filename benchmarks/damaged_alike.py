"""False matches and misses on LFW's test people, when all probes have the same damage."""

import argparse
import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from damaged_portraits import FAMILIAR, PORTRAIT, UNSEEN
from gaussianface import Verifier
from gaussianface.arrays import Floats, Pixels
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import NoFaceError
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import choose
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.lfw import Lfw
from service import Running, running, upload

RATES, POSTED_PAIRS = (1e-3, 1e-4), 20


def posted_score(service: Running, a: Pixels, b: Pixels) -> float:
    """The pair's score over HTTP. The photos are sent as PNG, so that no pixel changes."""
    files = {}
    for field, pixels in {"image_a": a, "image_b": b}.items():
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
        files[field] = file.getvalue()
    with service.connect() as connection:
        return float(connection.send(upload("/v1/verify?faces=central", **files)).json()["score"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--people", type=int, default=800)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    verifier, finder, name = (
        Verifier(bundle),
        bundle.pipeline.finder(),
        bundle.manifest.default_method,
    )
    thresholds = [bundle.calibrations[name].threshold(rate) for rate in RATES]
    photos = defaultdict(list)
    for person, path in zip(dataset.people, dataset.paths, strict=True):
        photos[person].append(path)
    # People with two photos come first, since only they can be owners.
    chosen = sorted(photos.values(), key=lambda paths: len(paths) < 2)[: arguments.people]

    def read(pictures: Iterable[tuple[int, Pixels]]) -> dict[int, Floats]:
        templates = {}
        for number, pixels in pictures:
            with suppress(NoFaceError):
                templates[number] = verifier.read(pixels, faces="central").template[0]
        return templates

    def scores(templates: list[Floats], pairs: Iterable[tuple[int, int]]) -> Floats:
        return compare_pairs(bundle.methods[name], np.array(templates), np.array([*pairs])).score

    portraits = {}
    for number, pixels in enumerate(decode(paths[0]) for paths in chosen):
        with suppress(NoFaceError):
            portraits[number] = PORTRAIT.cut(
                pixels, choose(finder.find(pixels), "central", pixels).landmarks
            )
    references = read(
        (n, decode(paths[1])) for n, paths in enumerate(chosen) if paths[1:] and n in portraits
    )
    undamaged = read(portraits.items())

    def matched(damaged: dict[int, Floats], clean: dict[int, Floats], threshold: float) -> float:
        """The share of owners who match. An owner whose damaged face is not found is a miss."""
        both = [each[n] for n in damaged.keys() & clean.keys() for each in (damaged, clean)]
        genuine = scores(both, ((n, n + 1) for n in range(0, len(both), 2)))
        return float(np.sum(genuine >= threshold) / len(clean))

    kinds: list[Callable[[Pixels], Pixels]] = [np.asarray, *FAMILIAR, *UNSEEN]
    for kind in kinds:
        damaged = read((number, kind(each)) for number, each in portraits.items())
        label = "clean" if kind is np.asarray else kind.__name__
        print(f"{label}: {len(damaged)} of {len(portraits)} found")
        if len(damaged.keys() & references.keys()) < 2:
            continue
        pairs = np.transpose(np.triu_indices(len(damaged), 1))
        strangers = scores([*damaged.values()], pairs)
        highest = np.argsort(strangers)[-POSTED_PAIRS:]
        with running(model=arguments.model, workers=1) as service:
            posted = [
                posted_score(service, kind(portraits[a]), kind(portraits[b]))
                for a, b in np.array([*damaged])[pairs[highest]]
            ]
        difference = np.abs(posted - strangers[highest]).max()
        print(f"  over HTTP, the highest scores differ by {difference:.1e}")
        for rate, threshold in zip(RATES, thresholds, strict=True):
            own, other = (matched(damaged, each, threshold) for each in (undamaged, references))
            print(
                f"  at {rate:g}: strangers x {np.mean(strangers >= threshold) / rate:.1f}; "
                f"{own:.0%} of owners match the clean portrait, and {other:.0%} another photo",
                flush=True,
            )


if __name__ == "__main__":
    main()
