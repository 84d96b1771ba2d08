"""Choosing a new bundle's default method."""

import pytest

from gaussianface.training.build import choose_default


@pytest.mark.parametrize(
    ("accuracy", "chosen"),
    [
        ({"2d-jb": 0.999, "fused": 0.997}, "fused"),
        ({"fe-bc-net": 0.99, "fused": 0.9}, "fused"),
        ({"bc": 0.99, "fused": 0.9}, "fused"),
        ({"fe-bc-net": 0.99}, "fe-bc-net"),
        ({"2d-jb": 0.95, "fused": 0.9}, "2d-jb"),
        ({"jb": 0.91, "2d-jb": 0.912}, "2d-jb"),
    ],
)
def test_fused_is_the_default_unless_another_is_clearly_better(accuracy, chosen):
    validation = {name: {"balanced_accuracy": each} for name, each in accuracy.items()}
    assert choose_default(validation) == chosen
