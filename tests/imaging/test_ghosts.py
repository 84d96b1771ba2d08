import numpy as np
import pytest
from PIL import Image, ImageOps

from gaussianface.imaging.ghosts import without_ghosts
from gaussianface.legacy.dlib_finder.scanning_finder import ScanningFinder
from gaussianface.training.pretrained import shipped_predictor
from photos import ONE, STRANGER, TWO


def faded(photo):
    return ImageOps.colorize(ImageOps.grayscale(photo), (135, 140, 150), (225, 228, 222))


def faded_and_slanted(photo):
    slant = (1, 0.12, -0.06 * photo.height, 0, 1, 0)
    return faded(
        photo.transform(photo.size, Image.Transform.AFFINE, slant, Image.Resampling.BICUBIC)
    )


@pytest.mark.parametrize(
    ("second", "treated", "faces"),
    [
        (ONE, faded, 1),
        (ONE, faded_and_slanted, 1),
        (STRANGER, faded, 2),
        (TWO, faded, 2),
        (ONE, Image.Image.copy, 2),
    ],
    ids=["ghost", "slanted ghost", "faint stranger", "another photo", "clear copy"],
)
def test_only_a_small_faint_copy_is_a_ghost(second, treated, faces):
    finder = ScanningFinder(shipped_predictor())  # It leaves ghosts in.
    card = Image.new("RGB", (1000, 700), "white")
    for path, side, left, change in [(ONE, 170, 0, Image.Image.copy), (second, 95, 600, treated)]:
        photo = Image.open(path).convert("RGB")
        face = finder.find(np.asarray(photo))[0]
        box = (*(face.centre - face.side).round(), *(face.centre + face.side).round())
        card.paste(change(photo.crop(box).resize((2 * side, 2 * side))), (left + 50, 100))
    found = finder.find(pixels := np.asarray(card))
    assert (len(found), len(without_ghosts(pixels, found))) == (2, faces)
