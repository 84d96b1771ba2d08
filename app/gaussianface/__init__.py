"""Face verification with probabilities, uncertainty and measured false-match rates."""

import os

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from gaussianface.errors import GaussianFaceError
from gaussianface.results import Face, Verdict
from gaussianface.verifier import Verifier

__all__ = ["Face", "GaussianFaceError", "Verdict", "Verifier"]
