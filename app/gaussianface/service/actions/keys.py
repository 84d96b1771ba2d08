"""Make, list and revoke named keys. No key can make one that is wider than itself."""

from typing import Any

from gaussianface.access.named_keys import NO_SUCH_KEY
from gaussianface.errors import ForbiddenError, InvalidRequestError, NotFoundError
from gaussianface.ids import clean_groups, clean_name
from gaussianface.people.site_rates.door_scores import inherit_scores
from gaussianface.results.keys import CurrentKey, KeyList, NamedKey, NewKey, Role
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.context import Context
from gaussianface.service.keys import Caller
from gaussianface.times import as_datetime, parse_time

FLAGS = ("require_liveness", "badge_only", "challenge_only")


async def create_key(
    context: Context, name: str, role: Role, collection: str | None = None, **asked: Any
) -> NewKey:
    """`asked` holds the key's limits. Those that it leaves unset are the caller's own."""
    service, caller = context.service, context.caller
    bound_to = collection if collection is not None else caller.collection
    holder = await service.open_collection(caller, bound_to)
    columns = _limits(caller, _parsed(context, asked)) | {"bound": bound_to is not None}
    if role == "directory" and columns["groups"] is not None:
        kind = InvalidRequestError if caller.groups is None else ForbiddenError
        raise kind(
            "A directory's key manages a whole collection, and cannot have groups.", "groups"
        )
    if caller.groups is not None:
        _require_own_door(caller, name, await as_admin(context, holder.keys.bound))
    made, secret = await as_admin(context, holder.keys.create, caller.name, name, role, columns)
    await as_admin(context, inherit_scores, holder.database, made.key_id, made.name)
    return NewKey(**made.model_dump(), key=secret, warnings=_warnings(context, made))


async def list_keys(context: Context, *, only_bound: bool = False) -> KeyList:
    """The keys that the caller may revoke. `only_bound` leaves the request's collection's."""
    caller = context.caller
    if caller.reaches_all_collections and not only_bound:
        keys = await as_admin(context, context.service.all_keys.listed)
    else:
        keys = await as_admin(context, context.collection.keys.bound)
    return KeyList(keys=[key for key in keys if _within_groups(caller, key)])


async def revoke_key(context: Context, key_id: str) -> None:
    visible = (await list_keys(context)).keys
    if not (key := next((each for each in visible if each.key_id == key_id), None)):
        raise NotFoundError(NO_SUCH_KEY, "key_id")
    holder = await context.service.open_collection(context.caller, key.collection)
    await as_admin(context, holder.keys.revoke, context.caller.name, key_id)


def whoami(context: Context) -> CurrentKey:
    caller = context.caller
    fields: dict[str, Any] = {
        "key_id": caller.name,
        "name": caller.key_name,
        "require_liveness": context.requires_liveness,
        "expires_at": as_datetime(caller.expires_at),
        "time_zone": context.service.settings.time_zone,
    }
    return CurrentKey(**caller._asdict() | fields)


def _parsed(context: Context, asked: dict[str, Any]) -> dict[str, Any]:
    parsed = {name: value for name, value in asked.items() if value is not None}
    if "groups" in parsed:
        parsed["groups"] = clean_groups(parsed["groups"])
    if "expires_at" in parsed:
        zone = context.service.settings.zone
        parsed["expires_at"] = parse_time(parsed["expires_at"], zone, "expires_at", end=True)
        if parsed["expires_at"] <= context.service.clock():
            raise InvalidRequestError("This time has passed.", "expires_at")
    return parsed


def _limits(caller: Caller, asked: dict[str, Any]) -> dict[str, Any]:
    """The new key's limits. Raises if one that is asked for is wider than the caller's."""
    limits: dict[str, Any] = {name: asked.get(name) or getattr(caller, name) for name in FLAGS}
    for name in ("max_fmr", "expires_at", "groups"):
        own = getattr(caller, name)
        limits[name] = value = asked.get(name, own)
        if own is not None and not ({*value} <= {*own} if name == "groups" else value <= own):
            raise ForbiddenError("A key cannot make one that is wider than itself.", name)
    return limits


def _warnings(context: Context, key: NamedKey) -> list[str]:
    """The key is made all the same, since the model that it needs may be served later."""
    card = context.service.card
    checks_photos = key.require_liveness and not key.challenge_only
    faults = {
        "fmr_unsupported": (key.max_fmr or 1) < card.min_fmr[card.default_method],
        "keys_not_required": not context.service.authenticator.configured_keys(),
        "liveness_unavailable": checks_photos and card.liveness_threshold is None,
    }
    return [code for code, present in faults.items() if present]


def _require_own_door(caller: Caller, name: str, keys: list[NamedKey]) -> None:
    """All keys of one name are one door: they report for it, and a tablet's open its lock."""
    others = {key.name for key in keys if key.role == "door" and not _within_groups(caller, key)}
    if clean_name(name) in others:
        raise ForbiddenError("A door outside this key's groups has this name.", "name")


def _within_groups(caller: Caller, key: NamedKey) -> bool:
    return caller.groups is None or (key.groups is not None and {*key.groups} <= {*caller.groups})
