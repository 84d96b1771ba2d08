"""Find where a frame still shows the empty room.

Pictures are compared by the gradients of their logarithms, which a change of exposure, white
balance or soft light leaves alone (Li and Leung, 2002). Where the gradients disagree, something
stands before the room. Those places cut the picture into parts, and a part is the room if it holds
some of the room's own edges. So the wall in a video is not taken for the wall behind its screen.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from gaussianface.door.camera.frames import Area, resized

Mask: TypeAlias = NDArray[np.uint8]
Plane: TypeAlias = NDArray[Any]

PIXELS = 256 * 144
LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + 24)  # The 24 holds down noise in shadows.
LEAST_GRADIENT = 0.016  # In the logarithm, for each pixel. Anything less is noise or soft shade.
# Noise is taken to be this many times the 20th percentile, and at most that many times the least.
NOISE_FACTOR, MOST_NOISE = 6, 5
# The squared difference of two gradients, over the sum of their squares. It is 1 if they are
# unrelated, and 0.2 if one is twice the other.
DISAGREE, AGREE, MOVED = 0.35, 0.12, 0.08
EDGE = 4  # An edge's squared gradient is this many times the least that counts.
LEAST_EDGES = 120  # Pixels of upright edges, or of level ones. Fewer could match by chance.
# A part is the room if it keeps this share of both kinds, or that share of the only kind there is.
LEAST_KEPT, LEAST_KEPT_ONE_WAY = 0.08, 0.5
LEAST_KEPT_IN_ALL = 0.3  # A video that was shot from nearby keeps some edges by chance.
# A bare wall may change by this much in the logarithm: its level, its colour, and its evenness.
WALL_LEVEL, WALL_COLOUR, WALL_SPREAD = 0.45, 0.12, 0.12
LEAST_WALL_SHARE = 0.1
GREY_LEVELS, DARK_LEVEL = 1.5, 16
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class View:
    """A picture, reduced to about `PIXELS`."""

    pixels: MatLike

    @classmethod
    def of(cls, pixels: MatLike) -> Self:
        return cls(resized(pixels, math.sqrt(PIXELS / (pixels.shape[0] * pixels.shape[1]))))

    @cached_property
    def is_grey(self) -> bool:
        """Whether it has no colour, as in a camera's night mode."""
        some = self.pixels[::4, ::4].astype(np.int16)
        return float(np.abs(some[..., 2] - some[..., 0]).mean()) < GREY_LEVELS

    @property
    def is_dark(self) -> bool:
        return cv2.mean(self.pixels)[1] < DARK_LEVEL

    @property
    def is_bare(self) -> bool:
        """Whether it has too few edges to be told from a picture of another wall."""
        return all(np.count_nonzero(each) < LEAST_EDGES for each in self.edges)

    @cached_property
    def in_grey(self) -> "View":
        return View(cv2.cvtColor(cv2.cvtColor(self.pixels, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR))

    @cached_property
    def logarithm(self) -> Plane:
        return cv2.GaussianBlur(cv2.LUT(self.pixels, LOGARITHMS), (3, 3), 0)

    @cached_property
    def gradients(self) -> tuple[Plane, Plane]:
        """Across and down."""
        return (
            cv2.Sobel(self.logarithm, -1, 1, 0, ksize=1, scale=0.5),
            cv2.Sobel(self.logarithm, -1, 0, 1, ksize=1, scale=0.5),
        )

    @cached_property
    def energy(self) -> Plane:
        return _energy(*self.gradients)

    @cached_property
    def edges(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Those that are more upright than level, and the others."""
        strong = self.energy > EDGE * LEAST_GRADIENT**2
        upright = 2 * _energy(self.gradients[0]) > self.energy
        return strong & upright, strong & ~upright


class Comparison:
    """A view, laid over the empty room."""

    def __init__(self, room: View, view: View) -> None:
        if view.is_grey != room.is_grey:
            room, view = room.in_grey, view.in_grey
        self._room, self._view = room, view
        self._difference = _energy(*map(cv2.subtract, view.gradients, room.gradients))
        self._total, least = view.energy + room.energy, LEAST_GRADIENT**2
        some = self._difference[::4, ::4].ravel()
        noise = NOISE_FACTOR * np.partition(some, len(some) // 5)[len(some) // 5]
        self._floor = min(max(float(noise), least), MOST_NOISE * least)
        self.alike: Mask = (self._difference < self._floor + DISAGREE * self._total).view(np.uint8)
        """1 where the gradients agree, which they also do where one flat thing hides another."""

    def disagreement(self, area: Area) -> float:
        """0 if this area of the view has just the room's detail, and about 1 if it has none."""
        total = self._total[area.slices].sum()
        return float(self._difference[area.slices].sum() / total) if total else 1

    def has_moved(self, area: Area) -> bool:
        """Whether this area differs by more than noise, as after a shift of half a pixel."""
        beyond_noise = self._difference[area.slices] - self._floor / 3
        return bool(beyond_noise.sum() > MOVED * self._total[area.slices].sum())

    def visible(self, beside: Mask | None = None, any_light: bool = False) -> Mask:
        """1 where the room shows. `beside` is 0 where a visitor is expected to hide it."""
        # Eroding separates parts that touch only through a narrow gap in an outline.
        count, parts = cv2.connectedComponents(cv2.erode(self.alike, CROSS), connectivity=4)
        kept = self._difference < AGREE * self._total + self._floor / 2
        expected = [edges if beside is None else edges & (beside > 0) for edges in self._room.edges]
        telling = [edges for edges in expected if np.count_nonzero(edges) >= LEAST_EDGES]
        shares = np.ones((len(telling), count))
        for kind, edges in enumerate(telling):
            shares[kind] = np.bincount(parts[edges & kept], minlength=count) / edges.sum()
        is_room = (shares >= LEAST_KEPT).all(0) & (np.arange(count) > 0)
        is_room &= (shares[:, is_room].sum(1) >= LEAST_KEPT_IN_ALL).all()
        if len(telling) < len(expected):
            sure = (shares >= LEAST_KEPT_ONE_WAY).any(0)
            is_room &= sure | self._bare_walls(parts, count, any_light)
        room = cv2.dilate(is_room.view(np.uint8).take(np.asarray(parts, np.int32)), CROSS)
        return np.asarray(room, np.uint8) & self.alike

    def _bare_walls(self, parts: Plane, count: int, any_light: bool) -> NDArray[np.bool_]:
        """The large parts that reach the frame's top or sides, and have the room's colour."""
        walls, some = np.zeros(count, bool), parts[::4, ::4]
        change = self._view.logarithm[::4, ::4] - self._room.logarithm[::4, ::4]
        shares = np.bincount(some.ravel(), minlength=count) / some.size
        large = np.flatnonzero(shares > (0.5 if any_light else LEAST_WALL_SHARE))
        for part in np.intersect1d(large, np.concatenate([parts[0], parts[:, 0], parts[:, -1]])):
            within = change[some == part]
            level = within.mean()
            colour = np.abs(within.mean(0) - level).max()
            even = within.mean(1).std() < WALL_SPREAD
            walls[part] = any_light or (abs(level) < WALL_LEVEL and colour < WALL_COLOUR and even)
        return walls


def _energy(*gradients: Plane) -> Plane:
    """The mean square, over the colours and a small neighbourhood."""
    squares = cv2.multiply(gradients[0], gradients[0])
    for each in gradients[1:]:
        cv2.accumulateSquare(each, squares)
    return cv2.blur(cv2.cvtColor(squares, cv2.COLOR_BGR2GRAY), (3, 3))
