"""Aligned crops of faces, and pictures without a face, for the descriptor to learn from.

The landmarks are MediaPipe's. YuNet learnt from data that may not be used commercially, so neither
it nor a network that it taught has a part in this.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from research.networks.photos import decode_or_skip, readable

BACKGROUND_SIDE = 224


def aligned_crops(paths: Sequence[Path], labels: Mapping[Path, Floats]) -> Pixels:
    """Crops of shape (faces, 112, 112, 3), from tight crops that all have the same size.

    Tight crops are roughly aligned already, so a photo without a label is cut at the median of the
    others' landmarks.
    """
    if not (known := [labels[path.resolve()] for path in paths if path.resolve() in labels]):
        raise DatasetError("The labels name none of the photos to train on.")
    usual = np.median(known, axis=0)
    photos = ((decode_or_skip(path), labels.get(path.resolve(), usual)) for path in paths)
    return np.stack([NETWORK_FRAME.cut(each, at) for each, at in photos if each is not None])


def faceless_pictures(paths: Iterable[Path], labels: Mapping[Path, Floats]) -> Pixels:
    """The pictures that have no label, squeezed to shape (pictures, 224, 224, 3)."""
    size = (BACKGROUND_SIDE, BACKGROUND_SIDE)
    faceless = readable(path for path in paths if path.resolve() not in labels)
    if not (small := [cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in faceless]):
        raise DatasetError("The backgrounds hold no readable picture without a face.")
    return np.array(small, np.uint8)
