"""Draw a mask, dark glasses, a hat or a hand on a face in a photo.

No set of really covered faces may be used commercially, so these are all that the detector and the
landmark network learn coverings from. Each is drawn in `FRAME`, where the eyes lie on row 84.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import NETWORK_FRAME, CropFrame
from gaussianface.training.data.drawing import clipped, mix, random_colour, smooth_noise

SIDE, MIDDLE, EYE_ROW = 176, 88, 84
FRAME = CropFrame((SIDE, SIDE), NETWORK_FRAME.landmarks + 32)
ROWS, COLUMNS = (each.astype(np.float32) for each in np.ogrid[:SIDE, :SIDE])
MASK_COLOURS = np.array([(150, 195, 225), (175, 205, 215), (235, 235, 235), (30, 30, 34)])
HAT = np.array([(38, 76), (42, 27), (88, 6), (134, 27), (138, 76), (88, 68)])
HAND = np.array([(58, 94), (82, 86), (108, 104), (112, 132), (88, 176), (38, 176), (40, 117)])


class Wearer(NamedTuple):
    landmarks: Floats
    """In `FRAME`."""
    skin: Floats
    """The mean colour of the middle of the face."""
    texture: Pixels
    """Any picture, of the frame's size."""


class Covering(NamedTuple):
    colours: Floats
    shape: Pixels
    """255 where it hides the photo wholly, and 0 where not at all."""


def mask(wearer: Wearer, rng: np.random.Generator) -> Covering:
    """A pleated, moulded or cloth mask with straps. It follows the head's turn."""
    (nose, _), mouth = wearer.landmarks[2], wearer.landmarks[3:, 0].mean()
    turn, half = nose - MIDDLE, rng.uniform(35, 45)
    left = min(MIDDLE - half - 1.1 * turn, nose - 12)
    right = max(MIDDLE + half - 1.1 * turn, nose + 12)
    top, chin = EYE_ROW + rng.uniform(2, 24 if rng.random() < 0.15 else 13), rng.uniform(150, 166)
    corner, jaw, bridge = top + rng.uniform(2, 14), rng.uniform(122, 140), (nose + MIDDLE) / 2
    half_outline = [(0.25, (top + corner) / 2), (1, corner), (1, corner + 2), (0.9, jaw)]
    one, other = (
        [(bridge + (edge - bridge) * share, row) for share, row in half_outline]
        for edge in (right, left)
    )
    outline = [(bridge, top - 2), *one, (mouth + 16, chin), (mouth - 16, chin), *other[::-1]]
    shape, strap = _filled(np.array(outline), rng), int(rng.integers(1, 4))
    for edge, outwards in ((left, -1), (right, 1)):
        ear = (round(edge + outwards * max(8 - outwards * turn, 0)), EYE_ROW + 4)
        cv2.line(shape, (round(edge - outwards * 3), round(corner + 2)), ear, (255,), strap)

    beside = (COLUMNS - nose) / half
    pleats = _creases((ROWS + rng.uniform(-14, 8) * beside**2) / rng.uniform(2.5, 6))
    shading = 1 - rng.uniform(0, 0.35) * beside**2 - rng.uniform(0, 0.005) * (ROWS - top)
    shading += rng.normal(0, 0.08) * np.tanh(5 * beside) - rng.uniform(-0.1, 0.3) * pleats
    usual = MASK_COLOURS[rng.integers(len(MASK_COLOURS))] + rng.normal(0, 7, 3)
    colour = usual if rng.random() < 0.65 else random_colour(rng)
    return Covering(_cloth(colour, shading, wearer, rng), shape)


def dark_glasses(wearer: Wearer, rng: np.random.Generator) -> Covering:
    """Round to square lenses, which may fade downwards or reflect a scene, in a frame."""
    left, right = wearer.landmarks[:2]
    (x, y), apart = (left + right) / 2, max(right[0] - left[0], 16)
    x += 0.3 * (wearer.landmarks[2, 0] - x)  # Lenses stand out from the eyes.
    width, height, power = apart * rng.uniform(0.42, 0.53), rng.uniform(8, 17), rng.uniform(2, 4)
    across, down = np.abs(COLUMNS - x), ROWS - y - rng.uniform(0, 4)
    beside = (across - apart * rng.uniform(0.52, 0.6)) / (width - rng.uniform(0, 0.15) * down)
    radius = (np.abs(beside) ** power + np.abs(down / height) ** power) ** (1 / power)
    lenses, thickness = radius < 1, 0.6 + 3 * rng.random() ** 2
    bar = (np.abs(down + height / 2) < thickness / 2) & (across < rng.uniform(38, 46))
    frame = ~lenses & (bar | (radius < 1 + thickness / 13))
    mirrored = rng.random() < 0.15
    tint = clipped(
        random_colour(rng) * (rng.uniform(0.3, 0.9) if mirrored else rng.uniform(0, 0.25))
    )
    glass = tint + wearer.texture * np.float32(0.8 * rng.random() ** (1 if mirrored else 4))
    rim = random_colour(rng) // (7 if rng.random() < 0.65 else 1)
    hiding = np.clip(rng.uniform(0.75, 1.1) - rng.uniform(0, 0.015) * down, 0, 1)
    return Covering(
        np.where(frame[..., None], rim, glass), clipped(255 * (lenses * hiding + frame))
    )


def hat(wearer: Wearer, rng: np.random.Generator) -> Covering:
    shading = 1 - rng.uniform(0, 0.4) * (rng.uniform(55, 68) < ROWS)
    return Covering(_cloth(random_colour(rng), shading, wearer, rng), _filled(HAT, rng))


def hand(wearer: Wearer, rng: np.random.Generator) -> Covering:
    """A hand, a glove or anything else that is held over the mouth."""
    outline = HAND if rng.random() < 0.5 else HAND * [-1, 1] + [SIDE, 0]
    angle = rng.uniform(0, np.pi)
    fingers = _creases((ROWS * math.cos(angle) + COLUMNS * math.sin(angle)) / 4)
    shading = 1 - rng.uniform(0, 0.6) * fingers + 0.1 * smooth_noise(SIDE, 6, rng)
    if rng.random() < 0.5:
        return Covering(wearer.skin * shading[..., None], _filled(outline, rng))
    return Covering(_cloth(random_colour(rng), shading, wearer, rng), _filled(outline, rng))


Kind = Callable[[Wearer, np.random.Generator], Covering]
KINDS: tuple[Kind, ...] = (mask, mask, mask, mask, dark_glasses, dark_glasses, hat, hand)


def covered(
    pixels: Pixels, landmarks: Floats, texture: Pixels, rng: np.random.Generator
) -> tuple[Pixels, bool]:
    """Draw one random covering on a copy of the photo.

    Returns the copy, and whether the covering hides an eye or the mouth. A hat hides neither.
    """
    matrix, kind = FRAME.matrix(landmarks), KINDS[rng.integers(len(KINDS))]
    middle = cv2.getRectSubPix(pixels, (16, 16), landmarks.mean(0).tolist())
    wearer = Wearer(
        geometry.transform(matrix, landmarks).astype(np.float32),
        np.array(cv2.mean(middle)[:3], np.float32),
        cast(Pixels, cv2.resize(texture, FRAME.size)),
    )
    colours, shape = kind(wearer, rng)
    drawn = cv2.GaussianBlur(np.dstack([clipped(colours), shape]), (0, 0), rng.uniform(0.5, 1.2))
    placed = cv2.warpAffine(drawn, geometry.invert(matrix), pixels.shape[1::-1])
    cloth = cast(Pixels, cv2.cvtColor(placed, cv2.COLOR_RGBA2RGB))
    return mix(pixels, cloth, placed[..., 3] / np.float32(255)), kind is not hat


def _filled(outline: Floats, rng: np.random.Generator) -> Pixels:
    """The outline, with its corners moved a little and then cut round."""
    points = outline + rng.normal(0, 1.5, outline.shape) + rng.normal(0, 1.5, 2)
    for _ in range(2):
        step = (np.roll(points, -1, axis=0) - points) / 4
        points = np.hstack([points + step, points + 3 * step]).reshape(-1, 2)
    shape = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(shape, [np.rint(points).astype(np.int32)], (255,))
    return shape


def _creases(phases: Floats) -> Floats:
    """Narrow lines of 1 on a ground of 0."""
    lines: Floats = np.square(np.square(np.square(np.sin(phases))))
    return lines


def _cloth(colour: Floats, shading: Floats, wearer: Wearer, rng: np.random.Generator) -> Floats:
    """Plain or patterned cloth, in about the face's light."""
    pattern = rng.random() * (rng.random() < 0.3)
    light = np.clip(wearer.skin.mean() / 130, 0.45, 1.05) * rng.uniform(0.85, 1.15)
    shading = light * (shading + rng.uniform(0.02, 0.1) * smooth_noise(SIDE, 9, rng))
    plain = colour * (1 - pattern)
    cloth = cv2.transform(wearer.texture, np.column_stack([pattern * np.eye(3), plain]))
    shaded: Floats = cloth * cv2.merge([shading.astype(np.float32)] * 3)
    return shaded
