"""Tell an admin what the enrolled faces and each key's camera have measured, or forget it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.arrays import Floats
from gaussianface.decision.policy import Policy
from gaussianface.decision.site import Strangers
from gaussianface.decision.threshold import Measured
from gaussianface.errors import NotFoundError
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.results.rates import Histogram, KeyRates, MeasuredRates, SiteRates
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.store import Store
from gaussianface.storage.tables import audit as audit_table
from gaussianface.storage.tables import keys, site_scores

BIN_EDGES = np.arange(-10, 8.25, 0.25)
_KEYS = of_all_collections(keys)  # A key that is not bound may serve this collection too.


class RatesAdmin:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def report(self, fmr: float, models: Sequence[tuple[Model, tuple[int, ...]]]) -> SiteRates:
        """`models` each come with the shape of a probe. The first one must support `fmr`."""
        models[0][0].curve.threshold(fmr)
        enrolled, doors = [], []
        for model, shape in models:
            if fmr < model.curve.min_fmr:
                continue
            sample = self._gallery.sample(model, shape)
            measured = Measured(model.curve, sample.strangers)
            enrolled.append(_described(model, sample.scores, measured, fmr))
            with self._store.database.reading() as connection:
                for key_id, name in _keys_with_scores(connection, model):
                    door = DoorScores.read(connection, key_id, model.id)
                    at_door = measured._replace(door=Strangers.of(door.scores, model.usual))
                    rates = _described(model, door.scores, at_door, fmr)
                    doors.append(KeyRates(key_id=key_id, key_name=name, **dict(rates)))
        return SiteRates(fmr=fmr, enrolled=enrolled, keys=doors)

    def forget(self, by: str, key: str | None) -> None:
        """Forget what every door has measured, or one whose key has this id or name."""
        forget = site_scores.delete()
        with self._store.database.writing() as connection:
            if key is not None:
                used = sa.exists().where(site_scores.c.key == key)
                in_trail = sa.exists().where(audit_table.c.key == key)
                named = sa.select(_KEYS.c.id).where((_KEYS.c.name == key) | (_KEYS.c.id == key))
                own = _KEYS.c.collection == current_scope().collection
                own |= _KEYS.c.id.in_(sa.select(site_scores.c.key))
                key_ids = [*connection.scalars(named.where(own))]
                if not key_ids and not connection.scalar(sa.select(used | in_trail)):
                    raise NotFoundError("No key of this collection has this id or name.", "key")
                forget = forget.where(site_scores.c.key.in_([key, *key_ids]))
            connection.execute(forget)
            audit.record(connection, by, "update", None, "rates_forgotten")


def _keys_with_scores(connection: sa.Connection, model: Model) -> Sequence[Any]:
    """The id and the name of each key that is not revoked. A configured key has no name."""
    return connection.execute(
        sa.select(site_scores.c.key, _KEYS.c.name)
        .outerjoin(_KEYS, _KEYS.c.id == site_scores.c.key)
        .where(site_scores.c.model == model.id, _KEYS.c.revoked_at.is_(None))
        .order_by(_KEYS.c.name.nulls_last(), site_scores.c.key)
    ).all()


def _described(model: Model, scores: Floats, measured: Measured, fmr: float) -> MeasuredRates:
    strangers, threshold = Strangers.of(scores, model.usual), measured.threshold(Policy(fmr))
    counted = scores[~np.isnan(scores)].astype(float).clip(BIN_EDGES[0], BIN_EDGES[-1])
    counts = np.histogram(counted, BIN_EDGES)[0].tolist()
    return MeasuredRates(
        model=model.reply_id,
        people=strangers.people,
        comparisons=strangers.comparisons,
        enough=strangers.enough,
        margin=threshold.offset,
        threshold=threshold.score,
        histogram=Histogram(edges=BIN_EDGES.tolist(), counts=counts),
    )
