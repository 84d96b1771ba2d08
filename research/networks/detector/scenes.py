"""Compose the detector's training pictures from labelled photos, backgrounds and pages of text.

A scene is cut into panels. Each panel has a ground (a wall, a page or a background), and often a
photo pasted on it at a random size and angle. Photos without faces are pasted too, so that the
detector cannot learn that a seam means a face.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import NARROWEST, WIDEST
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.training.data.drawing import clipped, compressed, mix, smooth_noise
from research.networks.coverings import covered
from research.networks.photo_sets import LabelledPhoto, PhotoSet, draw_set

SIDE = 192
FACE_SHARE, NON_FACE_SHARE, TOO_CLOSE_SHARE, COVERED_SHARE = 0.72, 0.14, 0.03, 0.2
TOO_FAR_SHARE = 0.2
NO_FACES = np.empty((0, 5, 2))


@dataclass(frozen=True)
class SceneSource:
    people: Sequence[PhotoSet]
    backgrounds: PhotoSet
    pages: Sequence[Pixels]

    def scene(self, rng: np.random.Generator) -> LabelledPhoto:
        """A picture of shape (192, 192, 3)."""
        pixels, faces, doubtful = np.empty((SIDE, SIDE, 3), np.uint8), [], []
        rows, columns = (
            [0, *[int(rng.integers(64, 129))] * (rng.random() < 0.8), SIDE] for _ in "yx"
        )
        for top, bottom in pairwise(rows):
            for left, right in pairwise(columns):
                panel = self._panel((right - left, bottom - top), rng)
                pixels[top:bottom, left:right] = _photographed(panel.pixels, rng)
                faces.append(panel.faces + np.array([left, top]))
                doubtful.append(panel.doubtful + np.array([left, top]))
        if rng.random() < 0.3:
            pixels = compressed(pixels, int(rng.integers(25, 95)))
        return LabelledPhoto(pixels, np.concatenate(faces), np.concatenate(doubtful))

    def _panel(self, size: tuple[int, int], rng: np.random.Generator) -> LabelledPhoto:
        ground, kind = self._ground(size, rng), rng.random()
        if kind >= FACE_SHARE + NON_FACE_SHARE:
            return ground
        side = np.exp(rng.uniform(np.log(NARROWEST), np.log(min(WIDEST, 1.3 * min(size)))))
        side *= rng.uniform(2, 5) if rng.random() < TOO_CLOSE_SHARE else 1
        side = rng.uniform(0.45, 1) * NARROWEST if rng.random() < TOO_FAR_SHARE else side
        if kind < FACE_SHARE:
            photo = draw_set(self.people, rng).draw(rng)
            photo = _mirrored(photo) if rng.random() < 0.5 else photo
            face = DetectedFace(photo.faces[0], 0)
            centre, width = face.centre, face.side
            if rng.random() < COVERED_SHARE:
                pixels, _ = covered(photo.pixels, face.landmarks, ground.pixels, rng)
                photo = photo._replace(pixels=pixels)
        else:
            photo = self._background(rng)
            centre = rng.uniform(0.3, 0.7, 2) * photo.pixels.shape[1::-1]
            width = rng.uniform(0.2, 0.85) * max(photo.pixels.shape)
            if rng.random() < COVERED_SHARE:  # A mask alone is no face.
                landmarks = centre + (VIEW.landmarks - VIEW_CENTRE) * width / BOX_SIDE
                pixels, _ = covered(photo.pixels, landmarks, ground.pixels, rng)
                photo = photo._replace(pixels=pixels)
        place = np.clip(rng.normal(0.5, 0.18, 2), 0.03, 0.97) * size
        matrix = geometry.similarity_matrix(side / width, _turn(rng), centre, place)
        return _pasted(ground, photo, matrix, rng)

    def _ground(self, size: tuple[int, int], rng: np.random.Generator) -> LabelledPhoto:
        """A bare wall or padding, a page of text, or a background."""
        if (kind := rng.random()) < 0.25:
            colour = 128 if kind < 0.1 else rng.uniform(0, 255) + rng.normal(0, 15, 3)
            shading = (kind >= 0.1) * rng.uniform(0, 12) * smooth_noise(SIDE, 3, rng)
            wall = clipped(np.ones(3) * colour + shading[: size[1], : size[0], None])
            return LabelledPhoto(wall, NO_FACES, NO_FACES)
        page = LabelledPhoto(self.pages[rng.choice(len(self.pages))], NO_FACES, NO_FACES)
        photo = page if kind < 0.4 else self._background(rng)
        centre = rng.uniform(0.2, 0.8, 2) * photo.pixels.shape[1::-1]
        scale = 2 ** rng.uniform(-1.5, 0.8)
        matrix = geometry.similarity_matrix(scale, _turn(rng), centre, np.array(size) / 2)
        doubtful = geometry.transform(matrix, photo.doubtful)
        return LabelledPhoto(
            geometry.warp(photo.pixels, matrix, size), NO_FACES, _seen(doubtful, size, 1)
        )

    def _background(self, rng: np.random.Generator) -> LabelledPhoto:
        photo = self.backgrounds.draw(rng)
        photo = photo._replace(pixels=in_other_colours(photo.pixels, rng))
        return _mirrored(photo) if rng.random() < 0.5 else photo


def in_other_colours(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Half the time, tint the picture like skin or swap its channels, to make new false faces."""
    if (kind := rng.random()) < 0.5:
        return pixels
    mixing = np.eye(3)[rng.permutation(3)]
    if kind < 0.8:
        skin = np.array([1.2, 0.95, 0.8]) ** rng.uniform(0.6, 1.8)
        mixing += rng.uniform(0.6, 1) * (skin[:, None] / 3 - mixing)
    return cast(Pixels, cv2.transform(pixels, mixing))


def _turn(rng: np.random.Generator) -> float:
    """A random angle in degrees. Most are near 0, and most others near a multiple of 90."""
    kind = rng.random()
    if kind < 0.15:
        return rng.uniform(0, 360)
    return 90 * (kind < 0.4) * int(rng.integers(1, 4)) + rng.normal(0, 10) * (rng.random() < 0.7)


def _pasted(
    ground: LabelledPhoto, photo: LabelledPhoto, matrix: Floats, rng: np.random.Generator
) -> LabelledPhoto:
    """Paste `photo` on `ground` through the affine `matrix`, and move its labels with it.

    A face keeps its label if three of its landmarks stay in the panel, and is doubtful with one or
    two.
    """
    size = ground.pixels.shape[1], ground.pixels.shape[0]
    (height, width), shape = photo.pixels.shape[:2], np.zeros(ground.pixels.shape[:2], np.float32)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    cv2.fillConvexPoly(shape, np.rint(geometry.transform(matrix, corners)).astype(np.int32), (1,))
    if rng.random() < 0.4:
        softened = cv2.GaussianBlur(shape, (0, 0), rng.uniform(1, 3))
        shape = np.clip(2 * softened - 1, 0, 1)
    pixels = mix(ground.pixels, geometry.warp(photo.pixels, matrix, size), shape)
    faces, doubtful = (geometry.transform(matrix, each) for each in photo[1:])
    # Sure faces are listed as doubtful too. That is harmless, as their own label overrides it.
    doubtful = np.concatenate([ground.doubtful, _seen(np.concatenate([faces, doubtful]), size, 1)])
    return LabelledPhoto(pixels, _seen(faces, size, 3), doubtful)


def _seen(faces: Floats, size: tuple[int, int], least: int) -> Floats:
    seen: Floats = faces[((faces > 0) & (faces < size)).all(2).sum(1) >= least]
    return seen


def _mirrored(photo: LabelledPhoto) -> LabelledPhoto:
    width, order = photo.pixels.shape[1], geometry.MIRRORED_LANDMARKS
    faces, doubtful = (each[:, order] * [-1, 1] + [width, 0] for each in photo[1:])
    return LabelledPhoto(cast(Pixels, cv2.flip(photo.pixels, 1)), faces, doubtful)


def _photographed(panel: Pixels, rng: np.random.Generator) -> Pixels:
    """The panel under random lighting, and sometimes grey, blurred or noisy."""
    if rng.random() < 0.15:
        panel = cast(Pixels, cv2.cvtColor(geometry.to_grey(panel), cv2.COLOR_GRAY2RGB))
    harshness = rng.choice([0.3, 1])
    gains = np.exp(harshness * (rng.uniform(-1.6, 0.5) + rng.normal(0, 0.12, 3)))
    curve = (np.arange(256)[:, None, None] / 255) ** np.exp(harshness * rng.normal(0, 0.3))
    haze = rng.random() ** 2 * 255 * max(1 - gains.max(), 0.05)
    panel = cast(Pixels, cv2.LUT(panel, clipped(haze + 255 * gains * curve)))
    if rng.random() < 0.2:
        panel = cast(Pixels, cv2.GaussianBlur(panel, (0, 0), rng.uniform(0.4, 1.4)))
    if rng.random() < 0.25:
        noise = rng.standard_normal((*panel.shape[:2], 1), np.float32)
        panel = clipped(panel + rng.uniform(1, 14) * gains.max() * noise)
    return panel
