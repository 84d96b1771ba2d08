"""What an admin can do with subjects, named keys and the audit trail."""

from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from gaussianface.results.keys import KeyList, NewKey, Role
from gaussianface.results.subjects import AuditPage, Subject, SubjectPage
from gaussianface.service.auth import require_admin
from gaussianface.service.context import Context
from gaussianface.subjects import audit_csv
from gaussianface.subjects.audit import AuditFilter
from gaussianface.subjects.details import Details, parse_details
from gaussianface.subjects.ids import clean_id
from gaussianface.subjects.times import parse_time

Value = TypeVar("Value")


async def list_subjects(
    context: Context,
    limit: int = 100,
    cursor: int | None = None,
    needs_reenrolment: bool | None = None,
    q: str | None = None,
) -> SubjectPage:
    """In the order of enrolment. `q` is part of an id or a name."""
    return await as_admin(context, context.service.admin.page, limit, cursor, needs_reenrolment, q)


async def get_subject(context: Context, subject_id: str) -> Subject:
    return await as_admin(context, context.service.admin.subject, subject_id)


async def update_subject(context: Context, subject_id: str, details: Details) -> Subject:
    service, key = context.service, context.caller.name
    columns = parse_details(details, service.settings.zone)
    return await as_admin(context, service.admin.update, key, subject_id, columns)


async def delete_subject(context: Context, subject_id: str, erase_trail: bool = False) -> None:
    await as_admin(
        context, context.service.admin.delete, context.caller.name, subject_id, erase_trail
    )


async def delete_face(context: Context, subject_id: str, face_id: str) -> None:
    await as_admin(
        context, context.service.admin.delete_face, context.caller.name, subject_id, face_id
    )


async def unlock(context: Context, subject_id: str) -> None:
    await as_admin(context, context.service.admin.unlock, context.caller.name, subject_id)


async def read_trail(
    context: Context, limit: int = 100, cursor: int | None = None, **filters: str | None
) -> AuditPage:
    """Newest first. `filters` are the fields of `AuditFilter`, as a caller writes them."""
    chosen = _audit_filter(context, filters)
    return await as_admin(context, context.service.admin.trail, chosen, limit, cursor)


async def trail_as_csv(context: Context, **filters: str | None) -> AsyncIterator[bytes]:
    """Every matching entry, in pieces. Errors that can be known at the start are raised now."""
    read, chosen = context.service.admin.trail_as_csv, _audit_filter(context, filters)

    async def pieces(lines: bytes, cursor: int | None) -> AsyncIterator[bytes]:
        yield audit_csv.HEADER + lines
        while cursor is not None:
            await context.service.yield_to_doors()
            lines, cursor = await as_admin(context, read, chosen, cursor)
            yield lines

    return pieces(*await as_admin(context, read, chosen, None))


async def create_key(
    context: Context,
    name: str,
    role: Role,
    max_fmr: float | None = None,
    require_liveness: bool = False,
) -> NewKey:
    service, rights = context.service, (role, max_fmr, require_liveness)
    warnings = [] if service.authenticator.configured_keys() else ["keys_not_required"]
    made, secret = await as_admin(
        context, service.named_keys.create, context.caller.name, name, *rights
    )
    return NewKey(**made.model_dump(), key=secret, warnings=warnings)


async def list_keys(context: Context) -> KeyList:
    return KeyList(keys=await as_admin(context, context.service.named_keys.live))


async def revoke_key(context: Context, key_id: str) -> None:
    await as_admin(context, context.service.named_keys.revoke, context.caller.name, key_id)


async def as_admin(context: Context, call: Callable[..., Value], *arguments: Any) -> Value:
    """Refuse a door's key, and run a blocking call on one of the admins' threads."""
    require_admin(context.caller)
    return await context.service.in_admin_thread(call, *arguments)


def _audit_filter(context: Context, filters: dict[str, str | None]) -> AuditFilter:
    parsed: dict[str, Any] = {name: text for name, text in filters.items() if text is not None}
    for name in parsed.keys() & {"since", "until"}:
        zone = context.service.settings.zone
        parsed[name] = parse_time(parsed[name], zone, name, end=name == "until")
    if "subject_id" in parsed:
        parsed["subject_id"] = clean_id(parsed["subject_id"])
    return AuditFilter(**parsed)
