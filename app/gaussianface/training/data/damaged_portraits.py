"""Damage for measuring a bundle. Each kind takes a portrait, which is 256 pixels square.

Each function damages every photo in exactly the same way, noise included. Nothing is trained or
fitted on the kinds in `UNSEEN`.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from PIL import Image

from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.training.data.cameras import through_camera
from gaussianface.training.data.drawing import clipped, compressed

SIDE, FACE_SIDE = 256, 105
PORTRAIT = CropFrame(
    (SIDE, SIDE), (VIEW.landmarks - VIEW_CENTRE) * FACE_SIDE / BOX_SIDE + [128, 138]
)
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)
GRAIN = np.random.default_rng(0).standard_normal((SIDE, SIDE, 1))


def squeezed(portrait: Any) -> Any:
    """A 16:9 view in a 4:3 substream."""
    return compressed(cv2.resize(portrait, None, fx=0.9, fy=1.2), 70)


def masked(portrait: Any) -> Any:
    outline = [(128, 127), (171, 137), (169, 167), (152, 191), (104, 191), (87, 167), (85, 137)]
    drawn = cv2.fillPoly(portrait.copy(), [np.array(outline)], (160, 200, 220), cv2.LINE_AA)
    drawn[150:180:12, 98:158] = (125, 160, 180)
    return drawn


def grainy(portrait: Any) -> Any:
    return compressed(clipped(cv2.GaussianBlur(portrait, (0, 0), 1) + 20 * GRAIN), 90)


def cut_at_the_brows(portrait: Any) -> Any:
    return portrait[104:]


def on_a_card(portrait: Any) -> Any:
    """Grey and faded, under security lines and a lamp's reflection."""
    grey = 50 + 0.6 * portrait.mean(2, keepdims=True)
    lines = np.abs(np.sin((ROWS + 6 * np.sin(COLUMNS / 14)) * np.pi / 7))[..., None] ** 30
    glare = 100 * np.exp(-((COLUMNS - 150) ** 2 + (ROWS - 125) ** 2) / 45**2)[..., None]
    return clipped(grey + 0.25 * lines * ([70, 120, 150] - grey) + glare)


def halftone(portrait: Any) -> Any:
    screen = 128 + 60 * (np.sin((ROWS + COLUMNS) * 1.3) + np.sin((ROWS - COLUMNS) * 1.3))
    return cv2.GaussianBlur(clipped(255 * (portrait > screen[..., None])), (0, 0), 0.7)


def barrel(portrait: Any) -> Any:
    """A door viewer's lens, from close by."""
    across, down = COLUMNS - 128, ROWS - 138
    reach = 0.7 + 0.3 * (across**2 + down**2) / 65**2
    return cv2.remap(portrait, 128 + across * reach, 138 + down * reach, cv2.INTER_LINEAR)


def interlaced(portrait: Any) -> Any:
    combed = portrait.copy()
    combed[::2] = np.roll(portrait[::2], 7, axis=1)
    return combed


def posterised(portrait: Any) -> Any:
    return portrait // 64 * 64 + 32


def doubled(portrait: Any) -> Any:
    """Through double glazing."""
    shifted = Image.fromarray(np.roll(portrait, (5, 8), axis=(0, 1)))
    return np.asarray(Image.blend(Image.fromarray(portrait), shifted, 0.4))


def blurred(portrait: Any) -> Any:
    return cv2.GaussianBlur(portrait, (0, 0), 3)


def dark(portrait: Any) -> Any:
    return clipped(0.15 * portrait + 2 * GRAIN)


def tiny(portrait: Any) -> Any:
    return cv2.resize(portrait, None, fx=0.28, fy=0.28, interpolation=cv2.INTER_AREA)


def slanted(portrait: Any) -> Any:
    """This and the next three are simulated cameras, with numbers that training does not use."""
    return through_camera(portrait, PORTRAIT.landmarks, 117)


def in_glasses(portrait: Any) -> Any:
    return through_camera(portrait, PORTRAIT.landmarks, 901)


def near_a_lamp(portrait: Any) -> Any:
    return through_camera(portrait, PORTRAIT.landmarks, 902)


def streamed(portrait: Any) -> Any:
    return through_camera(portrait, PORTRAIT.landmarks, 903)


POOR: list[Callable[[Any], Any]] = [blurred, dark, tiny]
CAMERAS: list[Callable[[Any], Any]] = [slanted, in_glasses, near_a_lamp, streamed]
FAMILIAR: list[Callable[[Any], Any]] = [
    squeezed,
    masked,
    grainy,
    cut_at_the_brows,
    on_a_card,
    barrel,
]
UNSEEN: list[Callable[[Any], Any]] = [halftone, interlaced, posterised, doubled]
BY_NAME = {f"portrait {kind.__name__}": kind for kind in (*POOR, *CAMERAS, *FAMILIAR, *UNSEEN)}
"""The names by which `Extractor.extract` knows these kinds."""
