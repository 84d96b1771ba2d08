"""The database, the cipher and the model registry, and the queries that their users share."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.errors import ForbiddenError, NotFoundError
from gaussianface.models.bundle import Bundle
from gaussianface.settings import Settings
from gaussianface.subjects.details import active_period
from gaussianface.subjects.lockout import locked_until
from gaussianface.subjects.storage.database import Database
from gaussianface.subjects.storage.encryption import TemplateCipher
from gaussianface.subjects.storage.model_registry import ModelRegistry
from gaussianface.subjects.storage.scope import Scope, current_scope
from gaussianface.subjects.storage.site_calibration import StoredCalibration
from gaussianface.subjects.storage.tables import faces, subjects

FACES_WITH_OWNERS = sa.select(
    faces,
    subjects.c.id.label("subject_id"),
    *subjects.c["valid_from", "valid_until", "suspended", "failures", "failed_at", "groups"],
).join(subjects)


class References(NamedTuple):
    """The templates by which a subject is verified. One model made them all."""

    number: int
    subject_id: str
    model_id: str
    templates: Floats
    """Of shape (faces, the template's length)."""
    admitted_from: float
    """Seconds since 1970. Validity dates, suspension, lock-out and the caller's groups count."""
    admitted_until: float
    groups: tuple[str, ...] = ()


class Store:
    """The service has one. `within` gives a request its own, which reaches one collection."""

    def __init__(self, settings: Settings, served: Bundle) -> None:
        self.settings = settings
        self.database = Database.of(settings)
        self.cipher = TemplateCipher(settings.encryption_key.get_secret_value())
        self.registry = ModelRegistry(
            served, settings.data_dir / "bundles", StoredCalibration(settings, served)
        )
        self.took_over = False
        """Whether maintenance has stored the served thresholds, and adopted older templates."""
        self.unreadable: set[int] = set()
        """The subjects who were found with unreadable templates, and no readable served one."""

    def within(self, scope: Scope) -> Self:
        confined = copy.copy(self)
        confined.database = self.database.within(scope)
        return confined

    def references(
        self, connection: sa.Connection, chosen: sa.ColumnElement[bool]
    ) -> list[References]:
        """For each chosen subject: the served model's faces, or else those of the newest one.

        Unreadable templates are left out, and so is a subject who has no other.
        """
        by_subject = defaultdict(list)
        for face in connection.execute(FACES_WITH_OWNERS.where(chosen)):
            by_subject[face.subject].append(face)
        return [found for own in by_subject.values() if (found := self._in_use(own))]

    def _in_use(self, own: Sequence[Any]) -> References | None:
        readable = [
            (face.model, template)
            for face in sorted(own, key=lambda face: face.created_at)
            if (template := self.cipher.decrypt(face)) is not None
        ]
        owner, served = own[0], [each for each in readable if each[0] == self.registry.served_id]
        if len(readable) < len(own) and not served:
            self.unreadable.add(owner.subject)
        if not readable:
            return None
        model_id = (served or readable)[-1][0]
        templates = [template for model, template in readable if model == model_id]
        length = max(map(len, templates))
        whole = np.array([template for template in templates if len(template) == length])
        start, end = active_period(owner)
        start = max(start, locked_until(owner) or -math.inf)
        if not current_scope().includes(owner.groups):
            start = math.inf
        return References(
            owner.subject, owner.subject_id, model_id, whole, start, end, owner.groups
        )


def find_subject(connection: sa.Connection, subject_id: str) -> Any:
    """The row of `subjects`. Raises if there is none, or if the caller's groups leave it out."""
    if (subject := subject_if_any(connection, subject_id)) is None:
        raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
    return subject


def subject_if_any(connection: sa.Connection, subject_id: str) -> Any:
    """As `find_subject`, but None if nobody has the id."""
    subject = connection.execute(subjects.select().where(subjects.c.id == subject_id)).first()
    if subject is not None and not current_scope().includes(subject.groups):
        raise ForbiddenError("This subject is in none of this key's groups.", "subject_id")
    return subject


def in_groups(groups: Sequence[str] | None) -> sa.ColumnElement[bool]:
    """Whether a subject is in any of the groups. None stands for everybody."""
    if groups is None:
        return sa.true()
    stored = sa.type_coerce(subjects.c.groups, sa.Text)
    # LIKE would ignore letter case on SQLite.
    return sa.or_(sa.false(), *(sa.func.replace(stored, f"/{g}/", "") != stored for g in groups))


def in_callers_groups() -> sa.ColumnElement[bool]:
    """Whether the caller of the transaction under way may deal with a subject."""
    return in_groups(current_scope().groups)
