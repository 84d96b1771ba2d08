"""What the key routes return."""

from datetime import datetime
from typing import Literal, TypeAlias

from gaussianface.results.base import Result

Role: TypeAlias = Literal["admin", "enrol", "door", "directory", "viewer"]


class KeyRights(Result):
    key_id: str
    """Stands for the key in the audit trail, and does not reveal it."""
    role: Role
    max_fmr: float | None
    """The laxest false-match rate that the key may ask for."""
    require_liveness: bool
    """Whether the key's tries must pass a liveness check."""
    collection: str | None = None
    """The one that it is bound to. Unbound, an admin's key reaches all, and others `default`."""
    groups: list[str] | None = None
    """If set, the key deals only with the members of these groups."""
    expires_at: datetime | None = None
    badge_only: bool = False
    """Whether the key may verify a named subject, but not search."""
    challenge_only: bool = False
    """Whether the key may try and enrol only through challenges."""


class NamedKey(KeyRights):
    name: str
    created_at: datetime


class NewKey(NamedKey):
    key: str
    """The secret. It is shown only now."""
    warnings: list[str]
    """`keys_not_required` if no key is configured, so that local programs need none.

    `liveness_unavailable` and `fmr_unsupported` are the errors that the key's tries would get.
    """


class KeyList(Result):
    keys: list[NamedKey]
    """The named keys that are not revoked, oldest first."""


class TrailKey(Result):
    key_id: str
    name: str | None = None
    """Only named keys have one."""
    revoked: bool = False


class TrailKeyList(Result):
    keys: list[TrailKey]
    """Named keys by name, and then the others."""


class CurrentKey(KeyRights):
    """The caller's own key. Without any, `key_id` is `local`."""

    name: str | None
    """Null for a configured key. For somebody who has signed in, it is their own name."""
    time_zone: str
    """The zone in which the service reads a date, or a time without an offset."""
