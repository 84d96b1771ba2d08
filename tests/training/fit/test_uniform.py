"""The rise of the thresholds for photos that training was not given."""

from pathlib import Path

import numpy as np
import pytest

from gaussianface.arrays import unit_length
from gaussianface.decision.curve import Curve
from gaussianface.methods.base import compare_pairs
from gaussianface.training.data.damaged_copies import DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.fit.uniform import PhotographedAlike, raised_for
from gaussianface.training.measure.scoring import templates_of


def strangers(method, count):
    names, rng = [*map(str, range(count))], np.random.default_rng(0)
    descriptors = {
        "embedding": rng.permutation(method.cohort.embeddings)[:count].astype(np.float32),
        "information": np.ones((count, 1), np.float32),
    }
    return Faces("strangers", [*map(Path, names)], np.array(names), descriptors)


@pytest.mark.parametrize(
    ("lowest_rate", "in_uniform_set", "own_cohort", "deviations"),
    [
        (1e-3, 0, False, 0.75),
        (1e-3, 20, False, 0.75),
        (1e-3, 100, False, 0),
        (1e-3, 0, True, 1.75),
        (1e-3, 100, True, 1.75),
        (1e-2, 0, True, 0),
    ],
)
def test_fused_rises_for_what_was_not_measured(
    verifier, lowest_rate, in_uniform_set, own_cohort, deviations
):
    method = verifier.bundle.methods["fused"]
    high = Curve(np.array([lowest_rate, 0.5]), np.array([100.0, 99.0]))  # No set needs more.
    uniform = [strangers(method, in_uniform_set)] if in_uniform_set else []
    raised = raised_for(high, method, PhotographedAlike(DamagedCopies(), uniform), 2, own_cohort)
    assert raised.thresholds - high.thresholds == pytest.approx(2 * deviations)


def test_sets_that_are_damaged_alike_hold_the_rate_together(verifier):
    method, rng = verifier.bundle.methods["fused"], np.random.default_rng(0)
    sets = []
    for rows in np.arange(400).reshape(10, 40):
        faces = strangers(method, 400).take(rows)
        shift = 0.6 * unit_length(rng.standard_normal(len(method.cohort.centre), np.float32))
        faces.descriptors["embedding"] = unit_length(faces.descriptors["embedding"] + shift)
        sets.append(faces)
    shipped, alike = verifier.bundle.curves["fused"], PhotographedAlike(DamagedCopies(alike=sets))
    raised = raised_for(shipped, method, alike, 0, False)
    pairs = np.transpose(np.triu_indices(40, 1))
    scores = np.hstack([compare_pairs(method, templates_of(method, x), pairs).score for x in sets])
    before, after = (np.mean(scores > each.threshold(1e-3)) for each in (shipped, raised))
    assert after <= 1.1e-3 < 1e-2 < before
