"""Face verification with probabilities, uncertainty and measured false-match rates."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from gaussianface.errors import GaussianFaceError

if TYPE_CHECKING:
    from gaussianface.pipeline.verifier import Verifier
    from gaussianface.results import Face, Verdict

__all__ = ["Face", "GaussianFaceError", "Verdict", "Verifier", "__version__"]
__version__ = "0.4.0"

_MODULE_OF = {"Face": "results", "Verdict": "results", "Verifier": "pipeline.verifier"}


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that the client and `--help` load no model runtime."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
