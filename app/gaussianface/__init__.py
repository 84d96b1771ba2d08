"""Face verification with probabilities, uncertainty and measured false-match rates."""

import os
from typing import TYPE_CHECKING

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from gaussianface.errors import GaussianFaceError
from gaussianface.results import Face, Verdict

if TYPE_CHECKING:
    from gaussianface.pipeline.verifier import Verifier

__all__ = ["Face", "GaussianFaceError", "Verdict", "Verifier"]


def __getattr__(name: str) -> object:
    """Import `Verifier` on first use, so that the client loads no model runtime."""
    if name != "Verifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gaussianface.pipeline.verifier import Verifier

    return Verifier
