"""The keyword options of the clients' methods, for type checkers. They mirror the routes'."""

from datetime import date
from typing import Required, TypeAlias, TypedDict

from gaussianface.client.transport import Image
from gaussianface.results import FaceChoice
from gaussianface.results.challenges import Kind
from gaussianface.results.subjects import Action, ListedStatus, State

Moment: TypeAlias = date | str | None
"""A `date`, a `datetime`, or either as ISO text."""


class InCollection(TypedDict, total=False):
    collection: str
    """By default the client's."""


class PhotoOptions(TypedDict, total=False):
    fmr: float
    faces: FaceChoice
    liveness: bool


class DoorOptions(PhotoOptions, InCollection):
    pass


class VerifyOptions(PhotoOptions, total=False):
    method: str
    explain: bool
    faces_a: FaceChoice
    faces_b: FaceChoice


class PageOptions(TypedDict, total=False):
    limit: int
    cursor: int | None


class ListOptions(PageOptions, InCollection, total=False):
    needs_reenrolment: bool
    q: str
    group: str
    status: ListedStatus
    state: State
    locked: bool
    badge: str
    uid: str


class InvitationOptions(PageOptions, InCollection, total=False):
    subject_id: str


class Consent(TypedDict, total=False):
    method: Required[str]
    notice: str | None
    given_at: Moment


class SameSubject(InCollection, total=False):
    if_uid: str
    if_created_at: Moment


class SubjectTryOptions(PhotoOptions, SameSubject):
    pass


class Details(TypedDict, total=False):
    name: str | None
    valid_from: Moment
    valid_until: Moment
    groups: list[str]
    badges: list[str]
    consent: Consent | None


class EnrolOptions(Details, SameSubject, total=False):
    force: bool
    replace: bool


class SubjectChanges(Details, SameSubject, total=False):
    new_id: str
    suspended: bool
    badge_alone: bool
    external_id: str | None
    email: str | None


class AuditFilters(InCollection, total=False):
    subject_id: str
    uid: str
    since: Moment
    until: Moment
    action: Action
    decision: str | list[str]
    key: str


class AuditOptions(AuditFilters, PageOptions):
    pass


class KeyLimits(InCollection, total=False):
    max_fmr: float
    require_liveness: bool
    groups: list[str]
    expires_at: Moment
    badge_only: bool
    challenge_only: bool


class CollectionSettings(TypedDict, total=False):
    require_consent: bool
    consent_notice: str | None
    subject_retention_days: float | None
    audit_retention_days: float | None
    display_name: str | None
    logo: str | None
    """A picture's file in base64, or as a `data:` URL."""
    colour: str | None


class ChallengeOptions(InCollection, total=False):
    subject_id: str
    badge: str
    reference: Image
    search: bool
    liveness_only: bool
    enrol: bool
    fmr: float
    kind: Kind
    return_to: str
    lang: str
    expires_in: int
    name: str
    valid_from: Moment
    valid_until: Moment
    groups: list[str]
    badges: list[str]
    consent_notice: str
    replace: bool


class ReportOptions(InCollection, total=False):
    problem: str | None
    fmr: float | None
    relay: bool


class PairingOptions(InCollection, total=False):
    groups: list[str]
    badge_only: bool
    max_fmr: float


class WebhookFilters(TypedDict, total=False):
    actions: list[Action] | None
    collection: str | None
