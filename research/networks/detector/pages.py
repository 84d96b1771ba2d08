"""Draw pages of text and forms, as examples of pictures without a face."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gaussianface.arrays import Pixels

SIDE, COUNT = 384, 200
ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, string.digits + "<./-:()")


def page(rng: np.random.Generator) -> Pixels:
    """RGB of shape (384, 384, 3), with random words in several sizes, and some rules and boxes."""
    paper, ink = (
        tuple(np.clip(level + rng.normal(0, 12, 3), 0, 255).astype(int).tolist())
        for level in (rng.uniform(190, 255), rng.uniform(0, 90))
    )
    if rng.random() < 0.15:
        paper, ink = ink, paper
    draw, top = ImageDraw.Draw(image := Image.new("RGB", (SIDE, SIDE), paper)), 0.0
    while top < SIDE:
        size, letters = 2 ** rng.uniform(2.8, 5.8), list(ALPHABETS[rng.integers(len(ALPHABETS))])
        font, bold = ImageFont.load_default(size), int(rng.random() < 0.3)
        for _ in range(rng.integers(1, 7)):
            words = (
                "".join(rng.choice(letters, n)) for n in rng.integers(1, 9, rng.integers(1, 14))
            )
            left = rng.uniform(-20, 200) * rng.random()
            draw.text((left, top), " ".join(words), ink, font, stroke_width=bold)
            top += size * rng.uniform(1, 1.9)
    for _ in range(rng.integers(-2, 7)):
        shape = draw.ellipse if rng.random() < 0.3 else draw.rectangle
        corners = np.sort(rng.uniform(-20, SIDE + 20, (2, 2)), axis=0).ravel().tolist()
        shape(corners, outline=ink, width=int(rng.integers(1, 4)))
    return np.asarray(image)
