"""The database, the cipher and the model registry, and the queries that their users share."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.bundle import Bundle
from gaussianface.errors import NotFoundError
from gaussianface.settings import Settings
from gaussianface.subjects.storage.database import Database
from gaussianface.subjects.storage.encryption import TemplateCipher
from gaussianface.subjects.storage.model_registry import ModelRegistry
from gaussianface.subjects.storage.tables import faces, subjects

FACES_WITH_OWNERS = sa.select(faces, subjects.c.id.label("subject_id")).join(subjects)


class References(NamedTuple):
    """The templates by which a subject is verified. One model made them all."""

    number: int
    subject_id: str
    model_id: str
    templates: Floats


class Store:
    def __init__(self, settings: Settings, served: Bundle) -> None:
        self.settings = settings
        self.database = Database.of(settings)
        self.cipher = TemplateCipher(settings.encryption_key.get_secret_value())
        self.registry = ModelRegistry(served, settings.data_dir / "bundles")

    def references(
        self, connection: sa.Connection, chosen: sa.ColumnElement[bool]
    ) -> Iterator[References]:
        """For each chosen subject: the served model's faces, or else those of the newest one."""
        query = FACES_WITH_OWNERS.where(chosen).order_by(faces.c.subject, faces.c.created_at)
        for number, group in groupby(connection.execute(query), lambda face: face.subject):
            used = self._in_use(list(group))
            templates = np.array([self.cipher.decrypt(face) for face in used])
            yield References(number, used[0].subject_id, used[0].model, templates)

    def _in_use(self, own: Sequence[Any]) -> list[Any]:
        current = [face for face in own if face.model == self.registry.served_id]
        return current or [face for face in own if face.model == own[-1].model]


def find_subject(connection: sa.Connection, subject_id: str) -> Any:
    subject = connection.execute(subjects.select().where(subjects.c.id == subject_id)).first()
    if subject is None:
        raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
    return subject
