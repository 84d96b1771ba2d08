"""What a bundle says about itself: its methods, thresholds and measured figures."""

from typing import Any

from gaussianface.results.base import Result


class MethodCard(Result):
    min_fmr: float
    """The lowest false-match rate that the calibration supports."""
    thresholds: dict[str, float]
    """The threshold at each round rate."""
    structure: dict[str, int | float | str]
    validation: dict[str, Any]
    """Figures on the people held back in training, who also set the thresholds."""


class ModelCard(Result):
    id: str
    format: int
    methods: list[str]
    default_method: str
    min_fmr: dict[str, float]
    """For each method, the lowest false-match rate that its calibration supports."""
    details: dict[str, MethodCard]
    evaluation: dict[str, Any]
    """Error rates measured on test people; empty until `evaluate --record` has run."""
    training_data: list[dict[str, Any]]
    recipe: dict[str, Any]
