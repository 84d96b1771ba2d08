"""Strangers behind one distorting lens, under the shipped bundle."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from photos import orl_people

DOWN, ACROSS = np.mgrid[-126:86, -96:96].astype(np.float32)  # From the middle of the face.
LENSES = {
    "fisheye": 0.7 + 0.3 * (ACROSS**2 + DOWN**2) / 55**2,
    "close below": 1 / (1 - DOWN / 170),
}


@pytest.mark.parametrize("lens", LENSES)
def test_strangers_stay_apart_and_owners_match(verifier, lens):
    bundle, reach = Bundle.load(), LENSES[lens]
    clean = [
        np.asarray(ImageOps.expand(Image.open(paths[0]).convert("RGB"), 50, (50, 50, 50)))
        for paths in orl_people(1).values()
    ]
    warped = [cv2.remap(each, 96 + ACROSS * reach, 126 + DOWN * reach, 1) for each in clean]
    templates = np.vstack([verifier.read(each).template for each in (*warped, *clean)])
    count, threshold = len(clean), bundle.curves["fused"].threshold(1e-3)
    strangers, owners = (
        compare_pairs(bundle.methods["fused"], templates, np.transpose(pairs)).score >= threshold
        for pairs in (np.triu_indices(count, 1), (range(count), range(count, 2 * count)))
    )
    assert strangers.mean() <= 3e-3
    assert owners.mean() >= 0.7
