"""The keyword options of the clients' methods, for type checkers. They mirror the routes'."""

from datetime import date
from typing import TypeAlias, TypedDict

from gaussianface.client.transport import Image
from gaussianface.results import FaceChoice
from gaussianface.results.challenges import Kind
from gaussianface.results.subjects import Action

Moment: TypeAlias = date | str | None
"""A `date`, a `datetime`, or either as ISO text."""


class DoorOptions(TypedDict, total=False):
    fmr: float
    faces: FaceChoice
    liveness: bool


class VerifyOptions(DoorOptions, total=False):
    method: str
    explain: bool
    faces_a: FaceChoice
    faces_b: FaceChoice


class PageOptions(TypedDict, total=False):
    limit: int
    cursor: int | None


class ListOptions(PageOptions, total=False):
    needs_reenrolment: bool
    q: str


class Details(TypedDict, total=False):
    name: str | None
    valid_from: Moment
    valid_until: Moment


class EnrolOptions(Details, total=False):
    force: bool
    replace: bool


class Changes(Details, total=False):
    suspended: bool


class AuditFilters(TypedDict, total=False):
    subject_id: str
    since: Moment
    until: Moment
    action: Action
    decision: str
    key: str


class AuditOptions(AuditFilters, PageOptions):
    pass


class KeyLimits(TypedDict, total=False):
    max_fmr: float
    require_liveness: bool


class ChallengeOptions(TypedDict, total=False):
    subject_id: str
    reference: Image
    search: bool
    enrol: bool
    fmr: float
    kind: Kind
    return_to: str
    expires_in: int
    name: str
    valid_from: Moment
    valid_until: Moment
    groups: list[str]
    consent_notice: str
