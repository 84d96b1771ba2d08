"""The five landmarks, and the level, centred view of a face that they define."""

import numpy as np

from gaussianface.imaging.crop_frames import CropFrame

LANDMARK_NAMES = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")

# In this view the detector's box is, on average, the central square of BOX_SIDE pixels.
VIEW_SIDE, BOX_SIDE = 144, 96
VIEW = CropFrame(
    (VIEW_SIDE, VIEW_SIDE), np.array([(53, 53), (91, 53), (72, 73), (55, 93), (89, 93)])
)
VIEW_CENTRE = np.full(2, VIEW_SIDE / 2)
