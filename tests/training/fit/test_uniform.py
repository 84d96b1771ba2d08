"""The rise of the thresholds for photos that training was not given."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaussianface.training.data.damaged_copies import DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.fit.conditions import Conditions
from gaussianface.training.fit.uniform import raised_for


def strangers(method, count):
    names, rng = [*map(str, range(count))], np.random.default_rng(0)
    descriptors = {
        "embedding": rng.permutation(method.cohort.embeddings)[:count].astype(np.float32),
        "information": np.ones((count, 1), np.float32),
    }
    return Faces("strangers", [*map(Path, names)], np.array(names), descriptors)


@pytest.mark.parametrize(
    ("people", "in_uniform_set", "cohort_is_the_target", "deviations"),
    [
        (200, 0, False, 0.75),
        (200, 20, False, 0.75),
        (200, 100, False, 0),
        (200, 0, True, 1.75),
        (200, 100, True, 1.75),
        (50, 0, True, 0),
    ],
)
def test_fused_rises_for_what_was_not_measured(
    verifier, people, in_uniform_set, cohort_is_the_target, deviations
):
    method, shipped = verifier.bundle.methods["fused"], verifier.bundle.curves["fused"]
    high = replace(shipped, thresholds=shipped.thresholds + 100)  # No set needs more.
    clean = strangers(method, people)
    uniform = [strangers(method, in_uniform_set)] if in_uniform_set else []
    conditions = Conditions(clean, None, DamagedCopies(), clean, uniform, cohort_is_the_target)
    raised = raised_for(high, method, conditions, deviation=2)
    assert raised.thresholds - high.thresholds == pytest.approx(2 * deviations)
