"""What the console and a person's own page read about whoever has signed in."""

from collections.abc import Sequence

from gaussianface.results.base import Result
from gaussianface.results.subjects import SubjectRecord


class SignIn(Result):
    login_url: str | None
    """Null if no provider is set."""
    name: str | None = None
    """Null unless an account is signed in."""
    roles: Sequence[str] = ()
    """Such as `viewer` or `admin@acme`. The first is in use."""
    has_record: bool = False
    """Whether the person has anything at /me."""


class OwnRecord(Result):
    """A person's record in one collection, and how that collection presents itself."""

    record: SubjectRecord
    consent_notice: str | None
    display_name: str | None
    logo: str | None
    colour: str | None


class OwnRecords(Result):
    name: str
    time_zone: str
    records: list[OwnRecord]
