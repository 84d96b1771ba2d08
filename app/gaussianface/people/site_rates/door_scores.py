"""The impostor scores of each key's camera, in the database. They hold no face and no id."""

from typing import NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats, Integers
from gaussianface.people.site_rates.sample import SAMPLE_SIZE
from gaussianface.storage.tables import site_scores

MOST_PEOPLE = 100
NUMBER, SCORE = np.dtype("<i8"), np.dtype("<f2")


class DoorScores(NamedTuple):
    """One row for each of the last people whom a key recognised, from their latest try.

    Everybody therefore weighs the same however often they come, and old scores drop out.
    """

    people: Integers
    """The subjects' numbers, oldest row first."""
    scores: Floats
    """Shape (people, SAMPLE_SIZE), with NaN for no score."""

    @classmethod
    def read(cls, connection: sa.Connection, key: str, model_id: str) -> Self:
        chosen = sa.select(site_scores.c.people, site_scores.c.scores).where(_row(key, model_id))
        people, scores = connection.execute(chosen).first() or (b"", b"")
        return cls(
            np.frombuffer(people, NUMBER), np.frombuffer(scores, SCORE).reshape(-1, SAMPLE_SIZE)
        )

    def write_with(
        self, connection: sa.Connection, key: str, model_id: str, person: int, scores: Floats
    ) -> None:
        """Store these rows again, with `scores` in place of the person's earlier ones."""
        others = self.people != person
        people = np.append(self.people[others], person)[-MOST_PEOPLE:]
        rows = np.vstack([self.scores[others], scores])[-MOST_PEOPLE:]
        values = {"people": people.astype(NUMBER).tobytes(), "scores": rows.astype(SCORE).tobytes()}
        if len(self.people):
            connection.execute(site_scores.update().where(_row(key, model_id)).values(values))
        else:
            connection.execute(site_scores.insert().values(key=key, model=model_id, **values))


def _row(key: str, model_id: str) -> sa.ColumnElement[bool]:
    return (site_scores.c.key == key) & (site_scores.c.model == model_id)
