"""What a bundle says about itself: its methods, thresholds and measured figures."""

from typing import Any

from pydantic import Field

from gaussianface.results.base import Result


class MethodCard(Result):
    min_fmr: float
    """The lowest false-match rate that the calibration supports."""
    min_measured_fmr: float | None = None
    """The lowest that was counted. Thresholds for lower rates are extrapolated."""
    thresholds: dict[str, float]
    """The threshold at each round rate."""
    structure: dict[str, int | float | str]
    validation: dict[str, Any]
    """Figures on the people held back in training, who also set the thresholds."""


class Origin(Result):
    """Where one part came from. Terms are as they were stated, or null if nobody stated any."""

    part: str
    """detector, landmarks, descriptor, information, lbp_encoder, cohort, methods, pose, liveness"""
    name: str
    shipped: bool = False
    """Whether the GaussianFace project made the part, or some of it."""
    used_by: list[str] = Field(default_factory=list)
    """The bundle's methods that run it. It is empty for a part that no method's score reads."""
    terms: str | None = None
    data: dict[str, str | None] = Field(default_factory=dict)
    """Each set of photos that it learnt from, with that set's terms."""
    calibration_only: list[str] = Field(default_factory=list)
    """Those of `data` that set nothing but thresholds and the curve from score to probability."""
    teachers: dict[str, str | None] = Field(default_factory=dict)
    """Each network that it learnt from, with that network's terms."""
    sha256: str | None = None
    """Of the file that it came as."""


class ModelCard(Result):
    id: str
    calibrated_from: str | None = None
    """For a bundle that is calibrated for a site, the id of the one whose templates it shares."""
    format: int
    methods: list[str]
    default_method: str
    min_fmr: dict[str, float]
    """For each method, the lowest false-match rate that its calibration supports."""
    min_measured_fmr: dict[str, float] = Field(default_factory=dict)
    """For each method, the lowest that was counted."""
    details: dict[str, MethodCard]
    evaluation: dict[str, Any]
    """Error rates measured on test people; empty until `evaluate --record` has run."""
    training_data: list[dict[str, Any]]
    provenance: list[Origin] = Field(default_factory=list)
    """Every part that an answer depends on, including those that are served beside the bundle."""
    recipe: dict[str, Any]
    liveness_threshold: float | None = None
    """Null if no liveness model is loaded."""
