"""Choose a liveness threshold from one camera's photos, and count the errors at it."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gaussianface.errors import DatasetError, GaussianFaceError
from gaussianface.imaging.detected_photo import decode_and_detect
from gaussianface.imaging.face_finder import FaceFinder
from gaussianface.liveness.model import LivenessModel
from gaussianface.results import FaceChoice

LOWEST, HIGHEST = 1e-9, 1 - 1e-12  # A threshold of 0 would pass everything, and 1 nothing.


class Scores(NamedTuple):
    by_photo: dict[Path, float]
    left_out: dict[Path, str]
    """The error code of each photo that gave no score."""

    def passing(self, threshold: float) -> int:
        return sum(score >= threshold for score in self.by_photo.values())


def score_photos(
    paths: Iterable[Path], model: LivenessModel, finder: FaceFinder, faces: FaceChoice = "largest"
) -> Scores:
    """Score one face of each photo, as the service would."""
    scores = Scores({}, {})
    for path in paths:
        try:
            detected = decode_and_detect(path, finder, faces)
            scores.by_photo[path] = model.score(detected.photo.pixels, detected.choose(faces))
        except GaussianFaceError as error:
            scores.left_out[path] = error.code
    return scores


def threshold_refusing(live: Sequence[float], share: float) -> float:
    """The highest threshold that is expected to refuse at most `share` of new live faces.

    A new score falls below the k-th lowest of n scores with a chance of k / (n + 1). So the
    threshold is the k-th lowest of `live`, for k = floor(share * (n + 1)).
    """
    if (rank := math.floor(share * (len(live) + 1) + 1e-9)) < 1:
        raise DatasetError(
            f"{len(live)} live photos show a face. To refuse only {share:.1%} takes at least "
            f"{math.ceil(1 / share - 1 - 1e-9)}, and a hundred or more give a steadier threshold."
        )
    return min(max(sorted(live)[rank - 1], LOWEST), HIGHEST)


def threshold_accepting(attacks: Sequence[float], share: float) -> float:
    """The lowest threshold that at most `share` of these attacks reach.

    It is capped at `HIGHEST`, so attacks that score 1 always pass.
    """
    first_stopped = sorted(attacks, reverse=True)[math.floor(share * len(attacks))]
    return min(math.nextafter(first_stopped, 1), HIGHEST)
