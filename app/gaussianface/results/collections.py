"""What the routes for collections and for the ledger return."""

from datetime import datetime
from typing import Literal, TypeAlias

from gaussianface.results.base import Result

DEFAULT_COLLECTION = "default"

LedgerKind: TypeAlias = Literal[
    "deleted",
    "face_deleted",
    "trail_erased",
    "consent_withdrawn",
    "suspended",
    "reinstated",
    "access_changed",
    "id_given_up",
    "id_passed_on",
    "invitation_cancelled",
    "key_revoked",
    "collection_deleted",
]


class CollectionInfo(Result):
    collection_id: str
    created_at: datetime
    subjects: int
    require_consent: bool
    """Whether a face is enrolled only for a subject whose consent is recorded."""
    consent_notice: str | None
    """What people agree to: the notice's text, its address or its version."""
    subject_retention_days: float | None
    """Null for the service's setting."""
    audit_retention_days: float | None
    """Null for the service's setting."""
    display_name: str | None = None
    logo: str | None = None
    """A small PNG, as a `data:` URL."""
    colour: str | None = None
    """Such as `#1a73e8`. A challenge's page shows the name, the logo and the colour."""


class CollectionList(Result):
    collections: list[CollectionInfo]
    """Oldest first. A key that is bound to a collection sees only that one."""
    subject_retention_days: float | None = None
    """The service's setting, for collections that have none. Null keeps subjects for good."""
    audit_retention_days: float | None = None
    """The service's setting, for collections that have none."""


class LedgerEntry(Result):
    id: str
    """The entry's own id, which the ledger's file holds too."""
    time: datetime
    kind: LedgerKind


class ErasureList(Result):
    erasures: list[LedgerEntry]
    """Oldest first."""
