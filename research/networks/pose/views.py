"""Fresh views for the pose network: of a face, and of a bent print of it, by a poor camera."""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.liveness.pose import POSE_FRAME, SIDE, standardised
from gaussianface.training.data import damage, odd_damage
from gaussianface.training.data.drawing import smooth_noise
from research.networks.pose import examples
from research.networks.pose.examples import EYE_DISTANCE, Examples, turn_of
from research.networks.pose.paper import Paper
from research.networks.pose.relief import Relief

BOWED_SHARE, TURNED_SHARE, FRONTAL_TURN = 0.22, 0.08, 0.2  # The shares are of frontal faces.
BOTH_BENT_SHARE, CUT_SHARE, SHADED_SHARE, NOISY_SHARE = 0.25, 0.15, 0.3, 0.4
# Standard deviations of the crop's misplacement: log scale, degrees, and pixels each way.
MISPLACEMENT = np.array([0.05, 3, 2.2, 2.2])
LARGE_LANDMARKS = POSE_FRAME.landmarks * damage.SIDE / SIDE  # Damage is drawn on a larger view.
GRID = 28  # A bend is worked out on this many points each way, and then interpolated.
_STEPS = (np.arange(GRID) + 0.5) * damage.SIDE / GRID
GRID_POINTS = np.stack(np.meshgrid(_STEPS, _STEPS), -1).reshape(-1, 2)
# How often each kind is applied.
DAMAGE: dict[damage.Damage, float] = {
    damage.blotted: 0.02,
    damage.eyes_covered: 0.02,
    damage.masked: 0.01,
    damage.patterned: 0.02,
    damage.lit_unevenly: 0.05,
    damage.blurred: 0.2,
    damage.badly_exposed: 0.08,
    damage.grainy: 0.04,
    damage.overcompressed: 0.08,
    **dict.fromkeys(odd_damage.FROM_CAMERAS, 0.003),
}
_KINDS, _SHARES = list(DAMAGE), np.array(list(DAMAGE.values()))


class Pair(NamedTuple):
    """Two views of one photo. The second is always of a print."""

    views: Pixels
    """Shape (2, SIDE, SIDE)."""
    pose: Floats
    """The photo's turn and pitch. The pitch may be NaN."""


class ViewSource:
    def __init__(self, faces: Examples) -> None:
        self._faces = faces
        # Steep faces are rare, so they are drawn up to four times as often.
        steepness = np.abs(np.nan_to_num(faces.poses[:, 1]))
        self._chances = np.cumsum(1 + np.clip((steepness - 15) / 8, 0, 3))

    def draw(self, rng: np.random.Generator) -> Pair:
        index = np.searchsorted(self._chances, rng.random() * self._chances[-1])
        picture, landmarks = self._faces.pictures[index], self._faces.landmarks[index]
        pose = self._faces.poses[index]
        if rng.random() < 0.5:
            picture, pose = cast(Pixels, cv2.flip(picture, 1)), pose * [-1, 1]
            landmarks = geometry.mirror_landmarks(landmarks, examples.SIDE)
        if abs(pose[0]) < FRONTAL_TURN:
            picture, landmarks, pose = _on_relief(picture, landmarks, pose, rng)
        bent = (rng.random() < BOTH_BENT_SHARE, True)
        views = [self._photographed(_cropped(picture, landmarks, each, rng), rng) for each in bent]
        return Pair(np.array(views), pose)

    def _photographed(self, view: Pixels, rng: np.random.Generator) -> Pixels:
        if rng.random() < CUT_SHARE:  # So that the edge of a tight photo tells nothing.
            lost, edge = rng.integers(4, 24), np.rot90(view, int(rng.integers(4)))
            edge[:lost] = edge[lost] if rng.random() < 0.6 else rng.integers(256)
        if len(chosen := np.flatnonzero(rng.random(len(_KINDS)) < _SHARES)):
            other = self._faces.pictures[rng.integers(len(self._chances))]
            texture = np.rot90(other, int(rng.integers(1, 4)))[: damage.SIDE, : damage.SIDE]
            view, texture = (
                cast(Pixels, cv2.cvtColor(each, cv2.COLOR_GRAY2RGB)) for each in (view, texture)
            )
            for index in chosen:
                view = _KINDS[index](view, texture, rng)
            view = geometry.to_grey(view)
        small = cv2.resize(cv2.blur(view, (3, 3)) if rng.random() < 0.5 else view, (SIDE, SIDE))
        levels = 255 * (small / np.float32(255)) ** math.exp(rng.normal(0, 0.25))
        if rng.random() < SHADED_SHARE:  # As each side of a fold takes its own light.
            levels *= np.exp(0.3 * rng.random() * (np.tanh(3 * smooth_noise(SIDE, 3, rng)) - 1))
        if rng.random() < NOISY_SHARE:
            levels += rng.uniform(0, 5) * rng.standard_normal(levels.shape, np.float32)
        return standardised(np.clip(levels, 0, 255).astype(np.uint8))


def _on_relief(
    picture: Pixels, landmarks: Floats, pose: Floats, rng: np.random.Generator
) -> tuple[Pixels, Floats, Floats]:
    """Now and then, the face as if it had bowed or turned further, with its pose to match."""
    if (kind := rng.random()) < BOWED_SHARE and abs(pose[1]) < 25:
        degrees = rng.uniform(-30, 50)
        picture, landmarks = Relief.draw(0.2, rng).rotated(picture, landmarks, degrees, False)
        return picture, landmarks, pose - [0, degrees]
    if kind > 1 - TURNED_SHARE:
        picture, moved = Relief.draw(0.4, rng).rotated(picture, landmarks, rng.normal(0, 22), True)
        return picture, moved, pose + np.array([turn_of(moved) - turn_of(landmarks), 0])
    return picture, landmarks, pose


def _cropped(picture: Pixels, landmarks: Floats, bent: bool, rng: np.random.Generator) -> Pixels:
    """The enlarged crop that slightly wrong landmarks would give, of the face or of its print."""
    log_scale, degrees, *shift = (0.4 + 1.2 * rng.random() ** 2) * rng.normal(0, MISPLACEMENT)
    centre = np.full(2, damage.SIDE / 2)
    moved = geometry.similarity_matrix(math.exp(log_scale), degrees, centre, centre + shift)
    targets = geometry.transform(moved, LARGE_LANDMARKS)
    if not bent:
        matrix = geometry.fit_similarity(landmarks, targets)
        return geometry.warp(picture, matrix, (damage.SIDE, damage.SIDE))
    on_paper = (landmarks - examples.SIDE / 2) / EYE_DISTANCE
    paper = Paper.draw(on_paper[2], rng)
    to_camera = geometry.invert(geometry.fit_similarity(paper.seen(on_paper), targets))
    shown = paper.shown(geometry.transform(to_camera, GRID_POINTS))
    coarse = (shown * EYE_DISTANCE + (examples.SIDE - 1) / 2).astype(np.float32)
    sources = cv2.resize(coarse.reshape(GRID, GRID, 2), (damage.SIDE, damage.SIDE))
    view = cv2.remap(picture, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return cast(Pixels, view)
