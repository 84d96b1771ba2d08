"""A challenge's outcome as it is read. A pass holds only while it could be given again.

The key that made the challenge must still work. If the pass names a subject, that key must be able
to verify them now, against the faces that matched and with the badge that was shown.
An enrolment admits nobody, so it stands.
"""

from gaussianface.challenges.flow.stored import StoredRequest
from gaussianface.challenges.rows import ChallengeRow
from gaussianface.errors import (
    ForbiddenError,
    InactiveError,
    LockedError,
    NotFoundError,
    UnreadableTemplateError,
)
from gaussianface.results.challenges import Challenge, Outcome
from gaussianface.results.subjects import Identification, SubjectVerdict
from gaussianface.service.auth import UnauthorizedError
from gaussianface.service.context import Context
from gaussianface.times import as_datetime

REFUSALS = (
    ForbiddenError,
    InactiveError,
    LockedError,
    NotFoundError,
    UnauthorizedError,
    UnreadableTemplateError,
)


async def as_of_now(context: Context, row: ChallengeRow) -> Challenge:
    outcome, subject_id = row.stored_outcome(), row.subject_id
    if outcome.passed and row.purpose != "enrol":
        try:
            await _require_admissible(context, row)
        except REFUSALS as refusal:
            # Nothing that a caller might act on is left: no verdict, and no id that a search found.
            outcome = Outcome(reason=refusal.code)
            subject_id = None if row.purpose == "search" else subject_id
    if isinstance(outcome.verdict, SubjectVerdict | Identification):
        # The id that was stored may be somebody else's by now.
        verdict = outcome.verdict.model_copy(update={"subject_id": subject_id})
        outcome = outcome.model_copy(update={"verdict": verdict})
    return Challenge(
        challenge_id=row.id,
        state=row.shown_state,
        purpose=row.purpose,
        kind=row.kind,
        subject_id=subject_id,
        uid=subject_id and row.uid,
        expires_at=as_datetime(row.expires_at),
        **dict(outcome),
    )


async def _require_admissible(reader: Context, row: ChallengeRow) -> None:
    service = reader.service
    if (maker := await service.caller_named(row.key, reader.collection.id)) is None:
        raise UnauthorizedError("The key that made this challenge no longer works.")
    if row.purpose in ("verify", "search"):
        collection = await service.open_collection(maker, reader.collection.id)
        context = Context(service, maker, collection, reader.disconnected)
        request = StoredRequest.of(row)
        await service.in_database(collection.verification.prepare, row.named_id(), request.fmr)
        await service.in_database(context.challenges.require_nothing_lost, row, request.badge)
