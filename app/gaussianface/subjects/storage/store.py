"""The database, the cipher and the model registry, and the queries that their users share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.errors import NotFoundError
from gaussianface.models.bundle import Bundle
from gaussianface.settings import Settings
from gaussianface.subjects.details import active_period
from gaussianface.subjects.lockout import locked_until
from gaussianface.subjects.storage.database import Database
from gaussianface.subjects.storage.encryption import TemplateCipher
from gaussianface.subjects.storage.model_registry import ModelRegistry
from gaussianface.subjects.storage.tables import faces, subjects

FACES_WITH_OWNERS = sa.select(
    faces,
    subjects.c.id.label("subject_id"),
    *subjects.c["valid_from", "valid_until", "suspended", "failures", "failed_at"],
).join(subjects)


class References(NamedTuple):
    """The templates by which a subject is verified. One model made them all."""

    number: int
    subject_id: str
    model_id: str
    templates: Floats
    """Of shape (faces, the template's length)."""
    admitted_from: float
    """Seconds since 1970. Validity dates, suspension and lock-out all count."""
    admitted_until: float


class Store:
    def __init__(self, settings: Settings, served: Bundle) -> None:
        self.settings = settings
        self.database = Database.of(settings)
        self.cipher = TemplateCipher(settings.encryption_key.get_secret_value())
        self.registry = ModelRegistry(served, settings.data_dir / "bundles")
        self.unreadable: set[int] = set()
        """The subjects who were found with unreadable templates, and no readable served one."""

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
        return References(owner.subject, owner.subject_id, model_id, whole, start, end)


def find_subject(connection: sa.Connection, subject_id: str) -> Any:
    subject = connection.execute(subjects.select().where(subjects.c.id == subject_id)).first()
    if subject is None:
        raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
    return subject
