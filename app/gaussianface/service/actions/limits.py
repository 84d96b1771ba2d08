"""What a key may ask for. Every action that gives a verdict calls `permitted_fmr` first."""

from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.service.auth import ForbiddenError
from gaussianface.service.keys import Caller


def permitted_fmr(caller: Caller, fmr: float | None) -> float:
    """Check a try against its key's limits, and return the false-match rate to judge it at.

    A try that names no rate gets the default, or the key's `max_fmr` if that is stricter.
    """
    if caller.require_liveness:
        raise ForbiddenError(
            "This key requires a liveness check, and the service has no liveness model. "
            "Use a key without require_liveness."
        )
    laxest = caller.max_fmr or 1
    if fmr is not None and fmr > laxest:
        raise ForbiddenError(
            f"This key may ask for no laxer false-match rate than {laxest:g}.",
            "fmr",
        )
    return min(DEFAULT_FMR, laxest) if fmr is None else fmr
