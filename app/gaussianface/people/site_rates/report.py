"""Tell an admin what the enrolled faces and each key's camera have measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.people.search.gallery import Gallery
from gaussianface.people.site_rates.camera import Camera
from gaussianface.pipeline.decisions import Threshold, threshold_for
from gaussianface.pipeline.site_tail import SiteTail
from gaussianface.results.rates import Histogram, KeyRates, MeasuredRates, SiteRates
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.store import Store
from gaussianface.storage.tables import keys, site_scores

BIN_EDGES = np.arange(-10, 8.25, 0.25)


class RatesReporter:
    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery

    def report(self, fmr: float, models: Sequence[tuple[Model, tuple[int, ...]]]) -> SiteRates:
        """`models` each come with the shape of a probe. The first one must support `fmr`."""
        models[0][0].curve.threshold(fmr)
        enrolled, cameras = [], []
        for model, shape in models:
            if fmr < model.curve.min_fmr:
                continue
            sample = self._gallery.sample(model, shape)
            threshold = threshold_for(model.curve, fmr, tails=[sample.tail])
            enrolled.append(MeasuredRates(**_fields(model, sample.scores, sample.tail, threshold)))
            with self._store.database.reading() as connection:
                for key_id, name in _keys_with_scores(connection, model):
                    camera = Camera(connection, key_id, model, sample)
                    scores, threshold = camera.door.scores, camera.threshold(fmr)
                    fields = _fields(model, scores, camera.door_tail, threshold)
                    cameras.append(KeyRates(key_id=key_id, key_name=name, **fields))
        return SiteRates(fmr=fmr, enrolled=enrolled, keys=cameras)


def _keys_with_scores(connection: sa.Connection, model: Model) -> Sequence[Any]:
    """The id and the name of each key that is not revoked. A configured key has no name."""
    named = of_all_collections(keys)  # A key that is not bound may serve this collection too.
    return connection.execute(
        sa.select(site_scores.c.key, named.c.name)
        .outerjoin(named, named.c.id == site_scores.c.key)
        .where(site_scores.c.model == model.id, named.c.revoked_at.is_(None))
        .order_by(named.c.name.nulls_last(), site_scores.c.key)
    ).all()


def _fields(model: Model, scores: Floats, tail: SiteTail, threshold: Threshold) -> dict[str, Any]:
    counted = scores[~np.isnan(scores)].astype(float).clip(BIN_EDGES[0], BIN_EDGES[-1])
    counts = np.histogram(counted, BIN_EDGES)[0].tolist()
    return {
        "model": model.reply_id,
        "people": tail.people,
        "comparisons": tail.comparisons,
        "enough": tail.enough,
        "margin": threshold.site_margin,
        "threshold": threshold.score,
        "histogram": Histogram(edges=BIN_EDGES.tolist(), counts=counts),
    }
