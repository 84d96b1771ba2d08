"""Map a SCIM user to a subject's details, and back.

A directory may send all that it knows with every update. So it grants only what is new since its
last request, and an admin's suspension, or removal of a badge, outlasts those updates.
"""

from collections.abc import Iterable

import scim2_models as scim

from gaussianface.directory.schema import Access, Email, User
from gaussianface.ids import clean_name
from gaussianface.people.details import Details
from gaussianface.storage.directory import DirectoryUser
from gaussianface.storage.subjects import SubjectRow


def user_of(subject: SubjectRow, stored: DirectoryUser | None) -> User:
    """The person as they are now. The directory's own wording is kept while it still holds."""
    user = last_sent(stored) or User(active=True)
    user.id, user.user_name, user.external_id = subject.uid, subject.id, subject.external_id
    if _cleaned(_name(user)) != subject.name:
        user.name, user.display_name = None, subject.name
    if _cleaned(_email(user)) != subject.email:
        own = Email(value=subject.email, type="work", primary=True)
        user.emails = [own] if subject.email else None
    user.active = None if user.active is None else not subject.suspended
    return with_badges(user, subject.badges or ())


def last_sent(stored: DirectoryUser | None) -> User | None:
    return User.model_validate_json(stored.attributes) if stored else None


def to_store(user: User) -> str:
    return user.model_dump_json(exclude={"id", "meta"})


def details_of(user: User) -> Details:
    """Those that do not bear on access."""
    return Details(name=_name(user), email=_email(user), external_id=user.external_id)


def badges_of(user: User | None) -> list[str] | None:
    """None if the attribute is left out."""
    access: Access | None = getattr(user, Access.__name__, None)
    if access is None or access.badges is None:
        return None
    return [each.strip() for each in access.badges.split(",") if each.strip()]


def with_badges(user: User, badges: Iterable[str]) -> User:
    copy, listed = user.model_copy(), ",".join(badges)
    setattr(copy, Access.__name__, Access(badges=listed) if listed else None)
    return copy


def _name(user: User) -> str | None:
    name = user.name or scim.Name()
    parts = " ".join(filter(None, [name.given_name, name.family_name]))
    return user.display_name or parts or name.formatted


def _email(user: User) -> str | None:
    """The primary address, or else the one at work, or else the first."""
    emails = [email for email in user.emails or [] if email.value]
    best = max(emails, key=lambda email: (bool(email.primary), email.type == "work"), default=None)
    return best.value if best else None


def _cleaned(text: str | None) -> str | None:
    return clean_name(text or "") or None
