"""Random training views for the liveness network, each with bounds on its right answer."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.liveness.crop import cut_surroundings
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.drawing import clipped
from research.networks.backgrounds import random_patch
from research.networks.liveness.attacks import COLUMNS, ROWS, captured, simulate_attack
from research.networks.liveness.network import SIDE, WIDTHS
from research.networks.photos import decode_or_skip

HELD_BACK_ONE_IN, MOST_DRAWS = 5, 100
REAL_ATTACK_SHARE, SIMULATED_SHARE, CAPTURED_SHARE, DARKENED_SHARE = 0.12, 0.42, 0.5, 0.15
TIGHT_SET_WEIGHT = 0.15  # Tight crops show no surroundings, but many more kinds of people.

# For each kind of view, the range to which the teacher's log odds of a live face are clipped.
LIVE, POORLY_SEEN_LIVE = (4.0, np.inf), (0.0, np.inf)
ATTACK, SUBTLE_ATTACK = (-np.inf, -4.0), (-np.inf, 2.0)


class View(NamedTuple):
    pixels: Pixels
    bounds: tuple[float, float]
    """The lowest and highest log odds of a live face that are right for it."""


def split_by_person(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """The people to learn from, and those held back for the threshold, by a hash of each name."""
    back = {name for name in dataset.people if zlib.crc32(name.encode()) % HELD_BACK_ONE_IN == 0}
    learnt = dataset.of_people(set(dataset.people) - back, dataset.name)
    return learnt, dataset.of_people(back, dataset.name)


@dataclass(frozen=True)
class ViewSource:
    live: Sequence[Dataset]
    attacks: Sequence[Dataset]
    backgrounds: Pixels
    """Square pictures without faces."""
    locate: Callable[[Pixels], Floats | None]
    """Gives the five landmarks of a photo's face, or None."""
    _landmarks: dict[Path, Floats | None] = field(default_factory=dict)

    def draw(self, rng: np.random.Generator) -> View:
        real_attack = bool(self.attacks) and rng.random() < REAL_ATTACK_SHARE
        dataset = _choose(self.attacks if real_attack else self.live, rng)
        view = self._crop(dataset, rng)
        bounds = ATTACK if real_attack else POORLY_SEEN_LIVE if dataset.tight else LIVE
        if not real_attack and rng.random() < DARKENED_SHARE:
            view = _with_darker_skin(view, rng)
        if not real_attack and rng.random() < SIMULATED_SHARE:
            view, obvious = simulate_attack(view, random_patch(self.backgrounds, SIDE, rng), rng)
            bounds = ATTACK if obvious else SUBTLE_ATTACK
        if rng.random() < CAPTURED_SHARE:
            view, bounds = captured(view, rng), POORLY_SEEN_LIVE if bounds == LIVE else bounds
        return View(view, bounds)

    def _crop(self, dataset: Dataset, rng: np.random.Generator) -> Pixels:
        """A random photo's crop, misplaced a little and mirrored half the time."""
        for _ in range(MOST_DRAWS):
            path = dataset.paths[rng.integers(len(dataset.paths))]
            known_faceless = path in self._landmarks and self._landmarks[path] is None
            if known_faceless or (pixels := decode_or_skip(path)) is None:
                self._landmarks[path] = None
                continue
            if path not in self._landmarks:
                self._landmarks[path] = self.locate(pixels)
            if (landmarks := self._landmarks[path]) is not None:
                shift = rng.normal(0, 0.04, 2) * DetectedFace(landmarks, 0).side
                widths = WIDTHS * np.exp(rng.normal(0, 0.08))
                crop = cut_surroundings(pixels, DetectedFace(landmarks + shift, 0), widths, SIDE)
                return crop[:, ::-1].copy() if rng.random() < 0.5 else crop
        raise DatasetError(f"No face was found in {MOST_DRAWS} photos of {dataset.name}.")


def _choose(datasets: Sequence[Dataset], rng: np.random.Generator) -> Dataset:
    """Draw a set, with a chance proportional to the fourth root of its number of people."""
    weights = np.array(
        [each.people_count**0.25 * TIGHT_SET_WEIGHT**each.tight for each in datasets]
    )
    return datasets[rng.choice(len(datasets), p=weights / weights.sum())]


def _with_darker_skin(view: Pixels, rng: np.random.Generator) -> Pixels:
    """Darken the head alone. Most portraits with surroundings are of light-skinned people."""
    head = np.clip(3 * (1.15 - np.hypot(COLUMNS / 34, (ROWS - 4) / 52)), 0, 1)[..., None]
    return clipped(view * np.exp(-rng.uniform(0.2, 1) * np.array([0.85, 1, 1.05]) * head))
