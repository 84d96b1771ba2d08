"""Standard crops of a face, cut by a similarity transform of its five landmarks."""

from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.geometry import fit_similarity, warp


class CropFrame(NamedTuple):
    """A crop's (width, height), and where the landmarks should land in it."""

    size: tuple[int, int]
    landmarks: Floats

    def matrix(self, landmarks: Floats) -> Floats:
        """The 2 x 3 transform from a photo with these landmarks, of shape (5, 2), to the crop."""
        return fit_similarity(landmarks, self.landmarks)

    def cut(self, pixels: Pixels, landmarks: Floats) -> Pixels:
        """The crop of the face that has these landmarks in `pixels`."""
        return warp(pixels, self.matrix(landmarks), self.size)


# The 120 x 150 crop of the GaussianFace paper, from which LBP and quality are measured.
PAPER_FRAME = CropFrame((120, 150), np.array([(36, 56), (84, 56), (60, 84), (40, 110), (80, 110)]))

# The crop that ArcFace made usual, which nearly every face network reads. Its published
# points count from pixel centres.
NETWORK_FRAME = CropFrame(
    (112, 112),
    np.array(
        [
            (38.2946, 51.6963),
            (73.5318, 51.5014),
            (56.0252, 71.7366),
            (41.5493, 92.3655),
            (70.7299, 92.2041),
        ]
    )
    + 0.5,
)
