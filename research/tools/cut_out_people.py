"""Cut people out of photos, for the door's benchmark. Run it where MediaPipe is installed.

Each photo is saved as a PNG file whose alpha channel is MediaPipe's outline of the person.
"""

import argparse
from pathlib import Path

import cv2
import mediapipe
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with mediapipe.solutions.selfie_segmentation.SelfieSegmentation(0) as network:
        for file in arguments.photos:
            photo = np.asarray(cv2.imread(str(file)))
            person = network.process(cv2.cvtColor(photo, cv2.COLOR_BGR2RGB)).segmentation_mask
            alpha = np.clip(255 * (3 * person - 1), 0, 255).astype(np.uint8)
            cv2.imwrite(str(arguments.out / f"{file.stem}.png"), np.dstack([photo, alpha]))


if __name__ == "__main__":
    main()
