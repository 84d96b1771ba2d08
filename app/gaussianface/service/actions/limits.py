"""What a key may ask for. Every action that gives a verdict calls `permitted` first."""

from typing import NamedTuple

from gaussianface.defaults import DEFAULT_FMR
from gaussianface.errors import ForbiddenError, LivenessUnavailableError
from gaussianface.service.context import Context


class Terms(NamedTuple):
    """How a try is judged."""

    fmr: float
    liveness: bool


def permitted(
    context: Context, fmr: float | None, liveness: bool = False, *, search: bool = False
) -> Terms:
    """Check what a try asks for against its key's limits and the service's.

    A try that names no rate gets the default, or the key's `max_fmr` if that is stricter. Where
    liveness is compulsory it is checked whatever the try says, unless the try is a challenge.
    """
    refuse_bare_photos(context)
    if search and context.caller.badge_only:
        raise ForbiddenError("This key may not search. Name the subject to verify.")
    laxest = context.caller.max_fmr or 1
    if fmr is not None and fmr > laxest:
        raise ForbiddenError(
            f"This key may ask for no laxer false-match rate than {laxest:g}.",
            "fmr",
        )
    liveness = liveness or (context.requires_liveness and not context.in_challenge)
    if liveness and not context.service.checks_liveness:
        raise LivenessUnavailableError
    return Terms(min(DEFAULT_FMR, laxest) if fmr is None else fmr, liveness)


def refuse_bare_photos(context: Context) -> None:
    """Refuse a key with `challenge_only`, unless the photos come from a challenge."""
    if context.caller.challenge_only and not context.in_challenge:
        raise ForbiddenError("This key takes faces only through a challenge.")


def compatibility_fmr(context: Context) -> float:
    """The rate for CompreFace's and Rekognition's clients, which cannot ask for one."""
    return min(context.service.settings.compatibility_fmr, context.caller.max_fmr or 1)
