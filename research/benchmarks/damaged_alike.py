"""False matches and misses on LFW's test people, when all probes have the same damage."""

import argparse
import io
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from gaussianface.arrays import Floats, Pixels
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import NoFaceError
from gaussianface.features.descriptors import stacked
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import choose
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.observations import Observer
from gaussianface.pipeline.selection import Selection
from gaussianface.training.data.damaged_portraits import CAMERAS, FAMILIAR, POOR, PORTRAIT, UNSEEN
from gaussianface.training.data.lfw import Lfw
from gaussianface.training.data.pairs import impostor_pairs
from research.benchmarks.service import Running, running, upload

RATES, POSTED_PAIRS = (1e-3, 1e-4), 3
SHARE_OF_PAIRS = 0.02  # Of the pairs that a method scores in a minute.

Described = dict[int, dict[str, Floats]]
"""Each person's descriptors, if their face was found."""


def posted_score(service: Running, method: str, a: Pixels, b: Pixels) -> float:
    """The pair's score over HTTP. The photos are sent as PNG, so that no pixel changes."""
    files = {}
    for field, pixels in {"image_a": a, "image_b": b}.items():
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
        files[field] = file.getvalue()
    with service.connect() as connection:
        request = upload(f"/v1/verify?faces=central&method={method}", **files)
        return float(connection.send(request).json()["score"])


def owners_matched(method: Method, probes: Described, others: Described, threshold: float) -> float:
    """The share of owners who match another photo. A face that is not found is a miss."""
    both = sorted(probes.keys() & others.keys())
    a, b = (method.templates(stacked([each[n] for n in both])) for each in (probes, others))
    return float(np.sum(method.compare(a, b).score >= threshold) / len(others))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--method", action="append", help="may be repeated; by default, all")
    parser.add_argument("--people", type=int, default=300)
    arguments = parser.parse_args()
    bundle, dataset = Bundle.load(arguments.model), Lfw(arguments.data).test_people()
    observer, names = Observer(bundle.pipeline, None), arguments.method or [*bundle.methods]
    needs = {need for name in names for need in bundle.methods[name].needs}
    photos = defaultdict(list)
    for person, path in zip(dataset.people, dataset.paths, strict=True):
        photos[person].append(path)
    chosen = [paths for paths in photos.values() if len(paths) > 1][: arguments.people]

    def described(pictures: list[Pixels]) -> Described:
        found = {}
        for number, pixels in enumerate(pictures):
            with suppress(NoFaceError):
                found[number] = observer.observe(pixels, Selection("central"), needs)[0].descriptors
        return found

    portraits = [
        PORTRAIT.cut(pixels, choose(observer.finder.find(pixels), "central", pixels).landmarks)
        for pixels in (decode(paths[0]) for paths in chosen)
    ]
    references = described([decode(paths[1]) for paths in chosen])
    kinds: list[Callable[[Pixels], Pixels]] = [np.asarray, *POOR, *FAMILIAR, *CAMERAS, *UNSEEN]
    with running(model=arguments.model, workers=1) as service:
        for kind in kinds:
            probes = described(pictures := [*map(kind, portraits)])
            label = "clean" if kind is np.asarray else kind.__name__
            print(f"{label}: {len(probes)} of {len(portraits)} found")
            people = np.array([*probes])
            for name in names if len(probes) > 1 else ():
                method, calibration = bundle.methods[name], bundle.curves[name]
                most, rng = int(SHARE_OF_PAIRS * method.most_pairs), np.random.default_rng(0)
                pairs = impostor_pairs(people, most, rng)
                templates = method.templates(stacked([*probes.values()]))
                strangers = compare_pairs(method, templates, pairs).score
                times = [np.mean(strangers >= calibration.threshold(r)) / r for r in RATES]
                owners = owners_matched(method, probes, references, calibration.threshold(RATES[0]))
                highest = np.argsort(strangers)[-POSTED_PAIRS:]
                posted = [
                    posted_score(service, name, pictures[a], pictures[b])
                    for a, b in people[pairs[highest]]
                ]
                print(
                    f"  {name}: {times[0]:.1f} and {times[1]:.1f} times {RATES}; {owners:.0%} of "
                    f"owners match; over HTTP, the highest scores differ by "
                    f"{np.abs(posted - strangers[highest]).max():.1e}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
