"""Our verdicts and detections on the scales from 0 to 1 that these clients compare with a bar.

A verdict's `probability` would not do as a similarity, since strangers reach 0.99 in it.
"""

import math

import numpy as np

from gaussianface.pipeline.judged import JudgedFace
from gaussianface.results import Face, Judgement

NON_MATCH_CEILING = 0.4  # From here up, Double Take shows a name even without a match.
MATCH_LEVELS = (0.8, 0.9, 0.95, 0.99)  # At the verdict's threshold, and at the stricter ones.
LEAST_DETECTION = 0.8  # The default bar of Double Take and Viseron.
DECIMALS = 5


def similarity(judged: JudgedFace[Judgement]) -> float:
    """At least 0.8 for a match and below 0.4 for anything else. It rises with the score.

    It is 0 if the face was not compared or is not live, or if a search withheld its score.
    """
    verdict = judged.verdict
    if verdict is None or (score := verdict.score) is None or verdict.decision == "not_live":
        return 0.0
    thresholds = np.maximum.accumulate([verdict.threshold, *judged.stricter_thresholds])
    if not verdict.match:
        shortfall = max(verdict.threshold - score, 0.001)
        value = NON_MATCH_CEILING * math.exp(-shortfall)
    elif score < thresholds[-1]:
        value = float(np.interp(score, thresholds, MATCH_LEVELS))
    else:
        value = 1 - (1 - MATCH_LEVELS[-1]) / (1 + score - thresholds[-1])
    return round(value, DECIMALS)


def detection_probability(face: Face) -> float:
    """From 0.8 for the weakest face that our detector accepts, up to 1."""
    above_accepted = max(0, 2 * face.confidence - 1)  # Our own scale starts at 0.5.
    return round(LEAST_DETECTION + (1 - LEAST_DETECTION) * above_accepted, DECIMALS)


def least_confidence(probability: float) -> float:
    """The inverse of `detection_probability`: the confidence that a face needs to reach this."""
    if probability <= LEAST_DETECTION:
        return 0
    return round(0.5 + (probability - LEAST_DETECTION) / (1 - LEAST_DETECTION) / 2, DECIMALS + 1)
