"""Random views for the landmark network: misplaced, covered, cut off and damaged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import DetectorNetwork
from gaussianface.imaging.landmark_network import CLOSE_VIEW, SIDE, contrast_of, standardised
from gaussianface.training.data import damage, odd_damage
from research.networks.backgrounds import random_patch
from research.networks.coverings import covered
from research.networks.detector.pages import page
from research.networks.detector.scenes import NO_FACES, in_other_colours
from research.networks.landmark_network.examples import (
    Example,
    FaceSource,
    false_faces,
)
from research.networks.photo_sets import PhotoSet

FALSE_SHARE, WRONG_WAY_UP_SHARE, COVERED_SHARE, CUT_SHARE, ROUGH_COUNTS = 0.22, 0.03, 0.2, 0.2, 0.3
GREY_SHARE, SQUEEZED_SHARE, MOST_LOG_SQUEEZE = 0.12, 0.12, 0.2
MINING_LOG_ODDS, BACKGROUNDS_A_PAGE = -2.0, 3
# Standard deviations of a first pass's misplacement: log scale, degrees, and pixels each way.
MISPLACEMENT = np.array([0.13, 12, 4.5, 4.5])
# In this share of views, the roll is wrong by up to this many degrees, as the detector's sometimes
# is.
FAR_TURNED_SHARE, FAR_TURN = 0.06, 55
TOO_WIDE_SHARE, MOST_TOO_WIDE = 0.08, 2.2  # Likewise, the view is up to this many times too wide.
ENLARGEMENT = damage.SIDE / SIDE  # Damage is drawn on a larger view, which is then shrunk.
# The chance of each kind of damage. The target for the contrast is measured after the first group
# and before the second.
IN_ORDINARY_LIGHT: dict[damage.Damage, float] = {damage.patterned: 0.05, damage.blurred: 0.15}
BY_THE_CAMERA: dict[damage.Damage, float] = {
    damage.lit_unevenly: 0.08,
    damage.badly_exposed: 0.2,
    damage.grainy: 0.1,
    damage.overcompressed: 0.1,
    **dict.fromkeys(odd_damage.FROM_CAMERAS, 0.01),
}


class View(NamedTuple):
    pixels: Pixels
    wanted: Floats
    """The targets for the network's 13 outputs. Those for log odds are the labels 0 and 1."""
    weights: Floats
    """How much each output counts. It is 0 where nothing is known."""


@dataclass(frozen=True)
class ViewSource:
    faces: FaceSource
    false_faces: Sequence[Example]
    textures: Pixels
    """Square pictures without faces."""

    @classmethod
    def of(cls, faces: FaceSource, backgrounds: PhotoSet, detector: bytes, seed: int) -> Self:
        """Collect the detector's mistakes on backgrounds, on text, and around real faces."""
        rng, photos = np.random.default_rng(seed), [*map(backgrounds.photo, backgrounds.paths)]
        pictures = [(in_other_colours(each.pixels, rng), each.doubtful) for each in photos]
        faceless = [each.pixels for each in photos if not len(each.doubtful)]
        for turns in (1, 2, 3):
            pictures += [(np.rot90(in_other_colours(x, rng), turns), NO_FACES) for x in faceless]
        for _ in range(len(photos) // BACKGROUNDS_A_PAGE + 1):
            pictures.append((np.rot90(page(rng), int(rng.integers(4))), NO_FACES))
        for photo in (each.draw(rng) for each in faces.sets for _ in photos):
            pictures.append((photo.pixels, np.concatenate(photo[1:])))
        textures = [cv2.resize(each, (160, 160)) for each in faceless]
        found = false_faces(pictures, DetectorNetwork(detector, MINING_LOG_ODDS))
        return cls(faces, [*found], np.stack(textures))

    def draw(self, rng: np.random.Generator) -> View:
        kind, texture = rng.random(), random_patch(self.textures, damage.SIDE, rng)
        if kind < FALSE_SHARE:
            example = self.false_faces[rng.choice(len(self.false_faces))]
        else:
            example = self.faces.draw(rng)
        is_face = kind >= FALSE_SHARE + WRONG_WAY_UP_SHARE
        pixels, landmarks, is_covered = example.pixels, example.landmarks, example.covered
        # False faces get coverings too, or any pale blue patch would pass for a masked face.
        if not is_covered and rng.random() < COVERED_SHARE:
            pixels, hides = covered(pixels, landmarks, texture, rng)
            is_covered = hides or is_covered
        if rng.random() < CUT_SHARE:
            pixels, landmarks = _cut(pixels, landmarks, rng)
        turn = rng.uniform(-FAR_TURN, FAR_TURN) * (rng.random() < FAR_TURNED_SHARE)
        if not is_face and kind >= FALSE_SHARE:
            turn = rng.uniform(90, 270)
        view, points = _misplaced(pixels, landmarks, turn, rng)
        if rng.random() < GREY_SHARE:
            view = cast(Pixels, cv2.cvtColor(geometry.to_grey(view), cv2.COLOR_GRAY2RGB))
        view = _damaged(view, IN_ORDINARY_LIGHT, texture, rng)
        log_contrast = math.log(contrast_of(_shrunk(view))[1])
        view = standardised(_shrunk(_damaged(view, BY_THE_CAMERA, texture, rng)))
        placing = is_face * (1 if example.exact else ROUGH_COUNTS)
        return View(
            view,
            np.append(points, [is_face, bool(is_covered), log_contrast]),
            np.array([placing] * 10 + [1, is_face and is_covered is not None, is_face]),
        )


def _cut(pixels: Pixels, landmarks: Floats, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Crop the photo through the face on one side, or tightly around the face on all four."""
    face = DetectedFace(landmarks, 0)
    reach = rng.uniform(0.33, 0.6) + rng.normal(0, 0.02, 4)  # In widths of the face.
    if rng.random() < 0.6:
        reach = rng.permutation([rng.uniform(0.08, 0.55), np.inf, np.inf, np.inf])
    size = np.array(pixels.shape[1::-1])
    low = np.clip(face.centre - reach[:2] * face.side, 0, size - 1).astype(int)
    high = np.clip(face.centre + reach[2:] * face.side, low + 1, size).astype(int)
    return pixels[low[1] : high[1], low[0] : high[0]], landmarks - low


def _misplaced(
    pixels: Pixels, landmarks: Floats, turn: float, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """Cut a view that is randomly shifted, scaled and turned, and mirrored half the time.

    The view has the enlarged size at which damage is drawn. The landmarks are in pixels of the
    final, shrunk view.
    """
    severity = rng.choice([0.25, 1.0])  # Later passes see a face that is nearly in place.
    log_scale, degrees, *shift = severity * rng.normal(0, MISPLACEMENT)
    if rng.random() < TOO_WIDE_SHARE:
        log_scale = -rng.uniform(0, math.log(MOST_TOO_WIDE))
    centre = np.full(2, SIDE / 2)
    moved = geometry.similarity_matrix(math.exp(log_scale), degrees + turn, centre, centre + shift)
    if rng.random() < SQUEEZED_SHARE:  # As by a camera's substream, whose pixels are not square.
        stretch = np.exp(np.array([1, -1]) * rng.uniform(-MOST_LOG_SQUEEZE, MOST_LOG_SQUEEZE))
        moved = stretch[:, None] * moved
        moved[:, 2] += centre * (1 - stretch)
    matrix = moved @ np.vstack([CLOSE_VIEW.matrix(landmarks), [0, 0, 1]])
    view = geometry.warp(pixels, ENLARGEMENT * matrix, (damage.SIDE, damage.SIDE))
    points = geometry.transform(matrix, landmarks)
    if rng.random() < 0.5:
        return view[:, ::-1].copy(), geometry.mirror_landmarks(points, SIDE)
    return view, points


def _damaged(
    view: Pixels, kinds: dict[damage.Damage, float], texture: Pixels, rng: np.random.Generator
) -> Pixels:
    for kind, share in kinds.items():
        view = kind(view, texture, rng) if rng.random() < share else view
    return view


def _shrunk(view: Pixels) -> Pixels:
    return cast(Pixels, cv2.resize(view, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
