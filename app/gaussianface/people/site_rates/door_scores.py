"""The impostor scores of each key's camera, in the database. They hold no face and no id."""

from typing import NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats, Integers
from gaussianface.people.site_rates.sample import SAMPLE_SIZE
from gaussianface.storage.database import Database
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import keys, site_scores

MOST_PEOPLE, MOST_TRIES = 100, 500
NUMBER, SCORE = np.dtype("<i8"), np.dtype("<f2")


class DoorScores(NamedTuple):
    """One row for each person whom a key has recognised lately, from their latest try.

    Everybody weighs the same however often they come. A row goes once `MOST_TRIES` tries or
    `MOST_PEOPLE` people have come after it, so a leaver's scores do not outlast a better camera.
    """

    tries: Integers
    """The subject's number for each recent try, oldest first. A run by one person counts once."""
    scores: Floats
    """Shape (people, SAMPLE_SIZE), in the order of their latest tries. NaN stands for no score."""

    @classmethod
    def read(cls, connection: sa.Connection, key: str, model_id: str) -> Self:
        chosen = sa.select(site_scores.c.people, site_scores.c.scores).where(_row(key, model_id))
        tries, scores = connection.execute(chosen).first() or (b"", b"")
        return cls(
            np.frombuffer(tries, NUMBER), np.frombuffer(scores, SCORE).reshape(-1, SAMPLE_SIZE)
        )

    def with_try(self, person: int, scores: Floats) -> Self:
        """These rows, with `scores` in place of the person's earlier ones."""
        tries = self.tries.tolist()
        rows = dict(zip(_people(tries), self.scores, strict=True)) | {person: scores}
        tries = (tries if tries[-1:] == [person] else [*tries, person])[-MOST_TRIES:]
        people = _people(tries)[-MOST_PEOPLE:]
        kept = np.array(tries)[np.isin(tries, people)]
        return type(self)(kept, np.array([rows[each] for each in people]))

    def write(self, connection: sa.Connection, key: str, model_id: str) -> None:
        if np.isnan(self.scores).all():  # Nobody else is enrolled.
            connection.execute(site_scores.delete().where(_row(key, model_id)))
            return
        tries, scores = self.tries.astype(NUMBER).tobytes(), self.scores.astype(SCORE).tobytes()
        values = {"people": tries, "scores": scores}
        update = site_scores.update().where(_row(key, model_id)).values(values)
        if not connection.execute(update).rowcount:
            connection.execute(site_scores.insert().values(key=key, model=model_id, **values))


NO_SCORES = DoorScores(np.empty(0, NUMBER), np.empty((0, SAMPLE_SIZE), SCORE))


def _people(tries: list[int]) -> list[int]:
    """Each person once, in the order of their latest tries."""
    return [*dict.fromkeys(reversed(tries))][::-1]


def _row(key: str, model_id: str) -> sa.ColumnElement[bool]:
    return (site_scores.c.key == key) & (site_scores.c.model == model_id)


def inherit_scores(database: Database, key_id: str, name: str) -> None:
    """Give a new key what the last key of its name has measured, since it is the same door."""
    with database.writing() as connection:
        measured = keys.c.id.in_(sa.select(site_scores.c.key))
        earlier = sa.select(keys.c.id).where(keys.c.name == name, measured)
        last = connection.scalar(earlier.order_by(keys.c.created_at.desc()).limit(1))
        for row in connection.execute(site_scores.select().where(site_scores.c.key == last)).all():
            connection.execute(site_scores.insert().values(row._asdict() | {"key": key_id}))


def carry_over(connection: sa.Connection, earlier: Model, served: Model) -> None:
    """Give the served model what each key of any collection has measured under the earlier one.

    A score keeps its place among each model's usual strangers. A key that has scores under the
    served model keeps those.
    """
    table = of_all_collections(site_scores)
    own = sa.select(table.c.collection, table.c.key).where(table.c.model == served.id)
    known = {tuple(row) for row in connection.execute(own)}
    for row in connection.execute(table.select().where(table.c.model == earlier.id)).all():
        if (row.collection, row.key) not in known:
            scores = served.usual.like(np.frombuffer(row.scores, SCORE), earlier.usual)
            changes = {"model": served.id, "scores": scores.astype(SCORE).tobytes()}
            connection.execute(table.insert().values(row._asdict() | changes))
