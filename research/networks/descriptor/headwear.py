"""Draw a cap, a hat, a hood, a headscarf or a turban on an aligned 112 x 112 face.

In such a view the brows lie near row 42, the cheeks end about 38 columns from the middle, and the
chin is at the bottom. Each kind leaves the eyes, the nose and the mouth in sight.

A shape is given as its depth: how many pixels each place lies inside it, or outside if negative.
"""

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.training.data.damage import COLUMNS, ROWS, SIDE, Damage
from gaussianface.training.data.drawing import clipped, mix, random_colour, smooth_noise

PATTERNED_SHARE, DARK_SHARE = 0.3, 0.35


def cap(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A peaked cap. The peak shades the eyes, and the front may carry a badge."""
    across, down = _head_places(rng)
    seam = rng.uniform(10, 24) + rng.uniform(14, 22) * (across / 46) ** 2
    peak = rng.uniform(8, 17) * (1 - (across / rng.uniform(42, 50)) ** 2)
    cloth = _cloth(view, texture, across, rng)
    view = _shaded(view, seam + peak - down, rng.uniform(6, 24), rng)
    view = _laid_on(view, cloth, np.minimum(seam - down, _crown(across, down, rng)))
    peak_cloth = clipped(cloth * rng.uniform(0.35, 0.85))
    view = _laid_on(view, peak_cloth, np.minimum(down - seam + 1, seam + peak - down))
    badge = rng.uniform(-4, 9) - np.hypot(across / rng.uniform(1, 2), down - seam.min() + 11)
    return _laid_on(view, texture, badge)


def hat(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A hat with a band and a wide brim."""
    across, down = _head_places(rng)
    edge = rng.uniform(22, 36) + rng.uniform(-10, 14) * (across / 56) ** 2 - down
    brim, cloth = rng.uniform(5, 16), _cloth(view, texture, across, rng)
    crown = np.minimum(edge, _crown(across, down, rng) - 4)
    view = _laid_on(_shaded(view, edge, rng.uniform(6, 22), rng), cloth, crown)
    band = np.minimum(crown, brim + rng.uniform(0, 9) - edge)
    view = _laid_on(view, _cloth(view, texture, across, rng), band)
    return _laid_on(view, clipped(cloth * rng.uniform(0.5, 1)), np.minimum(edge, brim - edge))


def knitted_hat(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A close, ribbed hat with a cuff, which may come down over the ears."""
    across, down = _head_places(rng)
    edge = rng.uniform(22, 38) + rng.uniform(12, 34) * np.abs(across / 46) ** 3 - down
    ribs = 55 * np.arcsin(np.clip(across / 66, -1, 1)) * rng.uniform(2, 4)
    cuff = np.exp(-(((edge - rng.uniform(12, 24)) / 1.5) ** 2))[..., None]
    cloth = clipped(_cloth(view, texture, ribs, rng) * (1 - 0.45 * cuff))
    depth = np.minimum(edge, _crown(across, down, rng) + 3)
    return _laid_on(_shaded(view, depth, 2, rng), cloth, depth)


def hood(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A loose hood, with shadow between it and the face."""
    across, down = _head_places(rng)
    depth = _around(across, down, rng.uniform(40, 50), rng.uniform(6, 30), rng.uniform(122, 150))
    depth += rng.uniform(0, 2) * smooth_noise(SIDE, 5, rng)
    view = _shaded(view, depth, rng.uniform(5, 13), rng)
    return _laid_on(view, _cloth(view, texture, depth, rng), depth)


def headscarf(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Wrapped closely round the face, hiding hair and ears, often over a band on the forehead."""
    across, down = _head_places(rng)
    top = rng.uniform(12, 30)
    depth = _around(across, down, rng.uniform(34, 41), top, rng.uniform(110, 122))
    band = top + rng.uniform(-8, 9) + 8 * (across / 40) ** 2 - down
    view = _laid_on(view, _cloth(view, texture, band, rng), band)
    return _laid_on(_shaded(view, depth, 2, rng), _cloth(view, texture, depth, rng), depth)


def turban(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Folds that cross above the forehead and fall to the ears."""
    across, down = _head_places(rng)
    fall = rng.uniform(24, 38) * (np.abs(across) / 42) ** rng.uniform(1, 1.7)
    edge = rng.uniform(12, 26) + fall - down
    depth = np.minimum(edge, rng.uniform(52, 64) - np.hypot(across, 0.9 * (down - 22)))
    return _laid_on(_shaded(view, depth, 2, rng), _cloth(view, texture, 1.5 * edge, rng), depth)


KINDS: tuple[Damage, ...] = (cap, hat, knitted_hat, hood, headscarf, turban)


def _head_places(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each pixel's column from the middle of the head, and its row, for headwear a little askew."""
    across, tilt = COLUMNS - SIDE / 2 - rng.normal(0, 2.5), rng.normal(0, 0.05)
    return across - tilt * (ROWS - SIDE / 2), ROWS + tilt * across


def _crown(across: Floats, down: Floats, rng: np.random.Generator) -> Floats:
    """The depth of the top of the head, which reaches beyond the view."""
    depth: Floats = rng.uniform(46, 53) - np.hypot(across, 0.7 * np.minimum(down - 40, 0))
    return depth


def _around(across: Floats, down: Floats, half_width: float, top: float, bottom: float) -> Floats:
    """The depth of everything outside an oval opening for the face."""
    widest = 60
    half_height = np.where(down < widest, widest - top, bottom - widest)
    radius = np.abs(across / half_width) ** 2.3 + np.abs((down - widest) / half_height) ** 2.3
    depth: Floats = half_width * (radius ** (1 / 2.3) - 1)
    return depth


def _cloth(view: Pixels, texture: Pixels, folds: Floats, rng: np.random.Generator) -> Pixels:
    """Plain or patterned cloth in about the face's light, with folds along `folds`' level lines."""
    colour = random_colour(rng) * (rng.uniform(0.1, 0.4) if rng.random() < DARK_SHARE else 1.0)
    pattern = rng.uniform(0.3, 1) * (rng.random() < PATTERNED_SHARE)
    waves = np.sin((folds + 2 * smooth_noise(SIDE, 5, rng)) / rng.uniform(1, 3.5))
    shading = 1 + rng.uniform(0.02, 0.2) * waves + 0.12 * smooth_noise(SIDE, 3, rng)
    shading += rng.uniform(0, 0.05) * smooth_noise(SIDE, SIDE // 2, rng)
    light = np.clip(view.mean() / 110, 0.5, 1.1)
    return clipped((colour * (1 - pattern) + texture * pattern) * (light * shading[..., None]))


def _shaded(view: Pixels, depth: Floats, reach: float, rng: np.random.Generator) -> Pixels:
    """The view with a shape's shadow, which fades over about `reach` pixels."""
    shadow = rng.uniform(0.15, 0.75) * np.exp(-((np.minimum(depth, 0) / reach) ** 2))
    return clipped(view * (1 - shadow[..., None]))


def _laid_on(view: Pixels, cloth: Pixels, depth: Floats) -> Pixels:
    return mix(view, cloth, np.clip(depth / 1.5 + 0.5, 0, 1))
