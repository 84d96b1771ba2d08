"""Misses and false matches of one frame and of five, for 70-pixel faces from LFW View 1.

LFW has no video, so two kinds of try bracket a real one. In a burst, one photo is captured five
times, with fresh movement and noise. In a walk, the five frames come from five different photos.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import NoFaceError
from gaussianface.imaging.decode import decode
from gaussianface.imaging.geometry import similarity_matrix, warp
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.templates import FaceTemplate, combine
from gaussianface.pipeline.verifier import Verifier
from gaussianface.training.data.drawing import clipped, compressed
from gaussianface.training.data.lfw import Lfw

ASKED, FRAMES, SCALE, SIDE = 1e-3, 5, 70 / 105, 168  # LFW's faces are about 105 pixels wide.

Try = Sequence[Observation | None]


def door_frame(photo: Pixels, rng: np.random.Generator) -> Pixels:
    """A small, soft, noisy and compressed frame of somebody who is moving."""
    place = np.full(2, SIDE / 2) + rng.normal(0, 3, 2)
    matrix = similarity_matrix(
        SCALE * np.exp(rng.normal(0, 0.04)), rng.normal(0, 3), np.full(2, 125), place
    )
    kernel, reach = (
        np.zeros((9, 9), np.float32),
        rng.normal(0, 1.2, 2).round().clip(-4, 4).astype(int),
    )
    cv2.line(kernel, (4 - reach).tolist(), (4 + reach).tolist(), (1,))
    moved = cv2.filter2D(warp(photo, matrix, (SIDE, SIDE)), -1, kernel / kernel.sum())
    noisy = cv2.GaussianBlur(moved, (0, 0), 1) + rng.normal(0, 4, (SIDE, SIDE, 1))
    return compressed(clipped(noisy), 45)


class Door:
    def __init__(self, bundle: Bundle) -> None:
        name = bundle.manifest.default_method
        self.verifier, self.method = Verifier(bundle), bundle.methods[name]
        self.threshold = bundle.curves[name].threshold(ASKED)

    def see(self, frame: Pixels | Path) -> Observation | None:
        with suppress(NoFaceError):
            return self.verifier.observe(frame, Selection("central"), None)[0]
        return None

    def read(self, frames: Try) -> FaceTemplate | None:
        return combine(frames, self.method) if any(frames) else None

    def scores(self, readings: Sequence[FaceTemplate | None], references: Floats) -> Floats:
        """Each try against each reference. One with no face, or a denied one, misses them all."""
        scores = np.full((len(readings), len(references)), -np.inf)
        probes = {n: each.template for n, each in enumerate(readings) if each and not each.denial}
        pairs = np.array([*product(range(len(probes)), range(len(references)))])
        templates = np.concatenate([*probes.values(), references])
        compared = compare_pairs(self.method, templates, np.add(pairs, [0, len(probes)]))
        scores[[*probes]] = compared.score.reshape(len(probes), -1)
        return scores


def report(kind: str, door: Door, tries: dict[int, Try], references: Floats) -> None:
    """`tries` are by the row of their person's reference."""
    own = np.array([*tries])[:, None] == np.arange(len(references))
    rate = None
    for count in (1, FRAMES):
        readings = [door.read(frames[:count]) for frames in tries.values()]
        scores = door.scores(readings, references)
        owners, strangers = scores[own], scores[~own]
        measured = np.mean(strangers >= door.threshold)
        rate = measured if rate is None else rate
        same_rate = np.sort(strangers)[-max(1, round(rate * len(strangers)))]
        print(
            f"{kind}, {len(tries)} people, {count} frames: false matches {measured:.1e}, missed "
            f"{np.mean(owners < door.threshold):.1%} ({np.mean(owners < same_rate):.1%} at one "
            f"frame's rate); no face {np.mean([each is None for each in readings]):.1%}, taken for "
            f"different people {np.mean([bool(each and each.denial) for each in readings]):.1%}"
        )
    whole = [frames for frames in tries.values() if all(frames)]
    for others in (1, 2):
        mixed = [door.read([*a[others:], *b[:others]]) for a, b in pairwise(whole)]
        denied = np.mean([bool(each and each.denial) for each in mixed])
        print(f"{kind}, with {others} of the frames from somebody else: {denied:.1%} denied")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--training-people", action="store_true", help="to choose settings on")
    arguments = parser.parse_args()
    lfw, rng = Lfw(arguments.data), np.random.default_rng(0)
    dataset = lfw.training_people() if arguments.training_people else lfw.test_people()
    door, photos = Door(Bundle.load(arguments.model)), defaultdict(list)
    for person, path in zip(dataset.people, dataset.paths, strict=True):
        photos[person].append(path)
    references: list[Floats] = []
    tries: dict[str, dict[int, Try]] = {"Burst": {}, "Walk": {}}
    for first, *others in photos.values():
        if (reference := door.read([door.see(first)])) is None:
            continue
        for kind, paths in [("Burst", others[:1] * FRAMES), ("Walk", others[:FRAMES])]:
            if len(paths) == FRAMES:
                frames = [door.see(door_frame(decode(path), rng)) for path in paths]
                tries[kind][len(references)] = frames
        references.append(reference.template)
    for kind, of_kind in tries.items():
        report(kind, door, of_kind, np.concatenate(references))


if __name__ == "__main__":
    main()
