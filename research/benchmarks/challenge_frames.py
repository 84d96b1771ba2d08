"""Read each picture of `challenges.py` once, so that hundreds of tries cost little."""

import pickle
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np
from PIL import Image, ImageSequence

from gaussianface.arrays import Floats, Pixels
from gaussianface.challenges.light import is_too_dark
from gaussianface.challenges.rules import Seen
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.errors import NoFaceError
from gaussianface.imaging.decode import decode
from gaussianface.liveness.pose import POSE_FRAME, Pose
from gaussianface.models.bundle import Bundle
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.templates import combine
from gaussianface.pipeline.verifier import Verifier
from gaussianface.training.data.drawing import clipped, compressed
from research.benchmarks import challenge_prints as prints

POINTING_NAME = re.compile(r"person(\d{3})\d\d([+-]\d+)([+-]\d+)")
WOBBLE, SHAPES_OF_A_BEND = 15, 5
Made = TypeVar("Made")


@dataclass(eq=False)
class Frame:
    observation: Observation
    crop: Pixels
    """What the pose network reads, so that a cached frame serves any pose network."""


Clip: TypeAlias = list[Frame | None]
Head: TypeAlias = dict[tuple[int, int], Frame | None]
"""By tilt and by degrees to the person's own left."""


class Reader:
    def __init__(self, bundle: Bundle, cache_folder: Path | None) -> None:
        name = bundle.manifest.default_method
        self._verifier, self._method = Verifier(bundle), bundle.methods[name]
        self._network, self._folder = self._verifier.observer.pose, cache_folder
        self.same_score = self._threshold = bundle.curves[name].threshold(DEFAULT_FMR)
        self.pose, self.likeness = cache(self._pose), cache(self._likeness)
        self._template = cache(lambda frame: combine([frame.observation], self._method).template)
        self._projected = cache(lambda frame: self._method.project(self._template(frame)))

    def cached(self, name: str, make: Callable[..., Made], *arguments: Any) -> Made:
        """`make(self, *arguments)`, or what an earlier run left in the cache."""
        if self._folder is None:
            return make(self, *arguments)
        if not (path := self._folder / f"{name}.pickle").exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(make(self, *arguments)))
        made: Made = pickle.loads(path.read_bytes())
        return made

    def frame(self, pixels: Pixels, selection: Selection | None = None) -> Frame | None:
        try:
            seen = self._verifier.observe(pixels, selection or Selection("largest"), None)[0]
        except NoFaceError:
            return None
        crop = POSE_FRAME.cut(pixels, landmarks_of(seen))
        return Frame(seen, crop)

    def seen(self, frame: Frame, anchor: Frame | None) -> Seen:
        face, likeness = frame.observation.face, self.likeness(frame, anchor) if anchor else None
        quality, too_dark = face.quality, is_too_dark(face.quality, frame.crop)
        return Seen(*self.pose(frame), likeness, face.warnings, quality.information, too_dark)

    def admits(self, kept: list[Frame], reference: Frame) -> bool:
        """The verdict on the kept frames, at the default rate."""
        probe = combine([each.observation for each in kept], self._method)
        score = self._method.compare(probe.template, self._template(reference)).score.item()
        return not probe.denial and score >= self._threshold

    def _pose(self, frame: Frame) -> Pose:
        return self._network.estimate(frame.crop, POSE_FRAME.landmarks)

    def _likeness(self, frame: Frame, anchor: Frame) -> float:
        latent = self._method.compare_projected(self._projected(frame), self._projected(anchor))
        return float(latent.score.item())


def landmarks_of(seen: Observation) -> Floats:
    return np.array([*seen.face.landmarks.model_dump().values()])


def by_poor_webcam(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Smaller, soft, dim, noisy and compressed."""
    small = cv2.resize(pixels, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    dim = 0.45 * cv2.GaussianBlur(small, (0, 0), 0.9)
    return compressed(clipped(dim + rng.normal(0, 4, (*small.shape[:2], 1))), 55)


def pointing_heads(reader: Reader, folder: Path, poor: bool) -> dict[str, Head]:
    """By person and series, such as `012`. The poor webcam sees only the nearly level heads."""
    heads: dict[str, Head] = defaultdict(dict)
    rng = np.random.default_rng(0)
    for path in sorted(folder.rglob("person*.jpg")):
        ((who, tilt, pan),) = POINTING_NAME.findall(path.name)
        if abs(int(tilt)) <= WOBBLE or (int(pan) == 0 and not poor):
            pixels = by_poor_webcam(decode(path), rng) if poor else decode(path)
            heads[who][int(tilt), -int(pan)] = reader.frame(pixels)
    return dict(heads)


def nuaa_runs(reader: Reader, folder: Path) -> dict[str, Clip]:
    """The runs of frames in which a print is turned or bent."""
    runs: dict[str, Clip] = defaultdict(list)
    for path in sorted(folder.glob("*/*_*_0[34]_*_*.jpg"), key=lambda p: int(p.stem.split("_")[4])):
        runs[path.stem.rpartition("_")[0]].append(reader.frame(decode(path)))
    return dict(runs)


def intel_clips(reader: Reader, folder: Path) -> dict[str, Clip]:
    """A clip of two people side by side gives one for each half."""
    clips = {}
    for path in sorted(folder.glob("head-pose*.gif")):
        frames = [
            np.array(each.convert("RGB")) for each in ImageSequence.Iterator(Image.open(path))
        ]
        for half, part in enumerate(np.split(np.array(frames), 1 + ("-and-" in path.name), axis=2)):
            clips[f"{path.stem} {half}"] = [reader.frame(each.copy()) for each in part]
    return clips


def drawn_prints(reader: Reader, photos: list[Path], bend: str) -> list[Clip]:
    """Each photo as a print with this bend, turned through `prints.DEGREES`."""
    rng, clips = np.random.default_rng(0), []
    shapes = [prints.sources_for(bend, rng) for _ in range(SHAPES_OF_A_BEND)]
    for index, path in enumerate(photos):
        if original := reader.frame(pixels := decode(path), Selection("central")):
            photo = prints.printed(pixels, landmarks_of(original.observation))
            views = (prints.shown(photo, each, rng) for each in shapes[index % len(shapes)])
            clips.append([reader.frame(each, Selection("central")) for each in views])
    return clips
