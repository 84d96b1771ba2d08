"""What a key does with a challenge: make it, read its outcome, and delete it."""

from dataclasses import replace
from typing import NamedTuple

from gaussianface.challenges import tokens
from gaussianface.challenges.flow.outcomes import as_of_now
from gaussianface.challenges.flow.stored import Evidence, StoredRequest
from gaussianface.challenges.rows import LIFE_SECONDS, NO_SUCH_CHALLENGE, ChallengeRow, NewRow
from gaussianface.errors import GaussianFaceError, InvalidRequestError, NotFoundError
from gaussianface.people.details import Details, parse_details
from gaussianface.people.inviting import Invited
from gaussianface.results.challenges import Challenge, Kind, NewChallenge, Purpose
from gaussianface.service.actions.limits import permitted
from gaussianface.service.actions.reading import read_one
from gaussianface.service.actions.refusals import recording_refusals
from gaussianface.service.auth import require_admin, require_enroller
from gaussianface.service.context import Context
from gaussianface.settings import origin_of
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Expected
from gaussianface.times import as_datetime


class AskedChallenge(NamedTuple):
    """A challenge as a caller asks for it."""

    purpose: Purpose
    kind: Kind
    fmr: float | None
    subject_id: str | None
    badge: str | None
    reference: bytes | None
    details: Details
    consent_notice: str | None
    replace: bool
    expires_in: float | None
    return_to: str | None
    lang: str | None
    session: str | None = None


async def create(context: Context, wanted: AskedChallenge, own_url: str) -> NewChallenge:
    """Refuses now whatever would make the challenge fail for everybody, such as a lock."""
    context = replace(context, in_challenge=True)
    service, token = context.service, tokens.new_token()
    base = service.settings.public_url or own_url.rstrip("/")
    allowed = (origin_of(base), *service.settings.allowed_origins)
    if wanted.return_to is not None and origin_of(wanted.return_to) not in allowed:
        raise InvalidRequestError(
            "Give a whole address, whose origin is in GAUSSIANFACE_ALLOWED_ORIGINS.", "return_to"
        )
    if wanted.purpose != "enrol":  # An invitation is used later.
        service.running_challenges.require_room(context.share)
    if wanted.badge is not None:
        find = context.collection.verification.holder
        holder = await service.in_database(find, context.caller.name, wanted.badge)
        context, wanted = (
            context.expecting(Expected(holder.uid)),
            wanted._replace(subject_id=holder.id),
        )
    (fmr, models), challenges = await _prepare(context, wanted), context.challenges
    await service.in_database(challenges.require_room, context.caller.name, wanted.purpose)
    request = StoredRequest(
        fmr=fmr,
        older_models=[model.id for model in models if model.id != service.served_id],
        badge=wanted.badge,
        details=dict(wanted.details) if wanted.replace else {},
        replace=wanted.replace,
        return_to=wanted.return_to,
        lang=wanted.lang,
        session=wanted.session,
    )
    if wanted.purpose == "enrol":
        request.notice = wanted.consent_notice or await _collection_notice(context)
    terms = request.model_dump_json(exclude_none=True)
    new = NewRow(context.caller.name, wanted.purpose, wanted.kind, terms)
    if wanted.reference is not None:
        try:
            reference = await read_one(context, models[0], wanted.reference, "largest")
        except GaussianFaceError as error:
            error.field = error.field and "reference"
            raise
        evidence = Evidence(model_id=service.served_id, reference=reference)
        new = new._replace(evidence=challenges.encrypt(token, evidence.as_bytes()))
    row, warnings = await _store(context, wanted, token, new)
    url = f"{base}/challenge/{row.id}#{token}"
    return NewChallenge(
        challenge_id=row.id,
        token=token,
        url=url,
        expires_at=as_datetime(row.expires_at),
        warnings=warnings,
    )


async def read(context: Context, challenge_id: str) -> Challenge:
    return await as_of_now(context, await _own(context, challenge_id))


async def delete(context: Context, challenge_id: str) -> None:
    """Cancel a challenge, or forget the outcome of one that has ended."""
    await _own(context, challenge_id)
    await context.service.in_database(context.challenges.delete, context.caller.name, challenge_id)


async def _store(
    context: Context, wanted: AskedChallenge, token: str, new: NewRow
) -> tuple[ChallengeRow, list[str]]:
    """The new row, and warnings for the caller."""
    service, challenges = context.service, context.challenges
    if wanted.purpose != "enrol" or wanted.subject_id is None:
        return await service.in_database(challenges.create, token, wanted.subject_id, new), []
    columns = parse_details(wanted.details, service.settings.zone, service.clock())
    invited = Invited(wanted.subject_id, columns, context.caller.role == "admin", wanted.replace)
    seconds = wanted.expires_in or LIFE_SECONDS
    return await service.in_database(challenges.create_invitation, token, invited, seconds, new)


async def _own(context: Context, challenge_id: str) -> ChallengeRow:
    """An admin reaches every challenge of the collection, and any other key only its own."""
    row = await context.service.in_database(context.challenges.read, challenge_id)
    caller = context.caller
    if row.key != caller.name and (caller.role != "admin" or caller.groups is not None):
        raise NotFoundError(NO_SUCH_CHALLENGE, "challenge_id")
    return row


async def _prepare(context: Context, wanted: AskedChallenge) -> tuple[float, list[Model]]:
    """The rate, and the models under which the face will be compared."""
    service, collection, subject_id = context.service, context.collection, wanted.subject_id
    if wanted.purpose == "verify":
        async with recording_refusals(context, "verify", subject_id):
            fmr = permitted(context, wanted.fmr).fmr
            return fmr, [
                await service.in_database(collection.verification.prepare, subject_id, fmr)
            ]
    if wanted.purpose == "search":
        async with recording_refusals(context, "identify", None):
            fmr, steps = permitted(context, wanted.fmr, search=True).fmr, collection.identification
            return fmr, await service.in_database(steps.prepare, context.caller.name, fmr)
    fmr = permitted(context, wanted.fmr).fmr
    if wanted.purpose == "enrol":
        (require_admin if wanted.replace else require_enroller)(context.caller)
        return fmr, await service.in_database(collection.enroller.prepare)
    (served,) = await service.in_database(context.challenges.models, [])
    served.curve.threshold(fmr)
    return fmr, [served]


async def _collection_notice(context: Context) -> str | None:
    service, number = context.service, context.collection.scope.collection
    return (await service.in_database(service.collections.describe, number))[0].consent_notice
