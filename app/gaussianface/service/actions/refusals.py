"""Write refused tries to the audit trail."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gaussianface.errors import (
    BusyError,
    GaussianFaceError,
    UnavailableError,
    UnreadableTemplateError,
)
from gaussianface.results.subjects import Action
from gaussianface.service.context import Context


@asynccontextmanager
async def recording_refusals(
    context: Context,
    action: Action,
    subject_id: str | None,
    kinds: tuple[type[GaussianFaceError], ...] = (GaussianFaceError,),
) -> AsyncIterator[None]:
    """Record an error of these kinds, unless the whole service was at fault."""
    try:
        yield
    except kinds as error:
        outage = isinstance(error, BusyError | UnavailableError)
        if not outage or isinstance(error, UnreadableTemplateError):
            record = context.collection.verification.record_refusal
            await context.service.in_database(
                record, context.caller.name, action, subject_id, error.code
            )
        raise
