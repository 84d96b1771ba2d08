"""The figures by which a site accepts its doors."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from statistics import median

import numpy as np
import sqlalchemy as sa

from gaussianface.access.audit import BADGE_ALONE, DOOR_OPENED
from gaussianface.people.doors.health import listed_doors, state_of
from gaussianface.people.doors.intervals import median_of, share_of
from gaussianface.people.doors.names import KnownDoor
from gaussianface.people.doors.tries import BAD_BADGES, Period, Try, first_tries
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.results.doors import MOST_REASONS, DoorFigures, Share, ThresholdInUse
from gaussianface.storage.database import now_in
from gaussianface.storage.store import Store

MOST_TRIES = 20_000  # Of one door.


def acceptance_figures(store: Store, period: Period) -> list[DoorFigures]:
    with store.database.reading() as connection:
        return [
            _figures(connection, door, tries, store.registry.served_id)
            for door, tries in listed_doors(connection, period, MOST_TRIES)
        ]


def _figures(
    connection: sa.Connection, door: KnownDoor, tries: Sequence[Try], model_id: str
) -> DoorFigures:
    visits = [each for each in first_tries(tries) if each.reason not in BAD_BADGES]
    decisions = Counter(each.decision for each in tries)
    reasons = Counter(each.reason for each in tries if not each.passed)
    seconds: dict[Hashable, list[float]] = defaultdict(list)
    for each in tries:
        if each.decision == "match" and each.seconds is not None:
            seconds[_person(each)].append(each.seconds)
    state, advice = state_of(door, tries, now_in(connection))
    return DoorFigures(
        name=door.name,
        state=state,
        advice=advice,
        tries=len(tries),
        complete=len(tries) < MOST_TRIES,
        people=len({each.uid for each in visits} - {None}),
        badge_alone=decisions[BADGE_ALONE],
        door_opened=decisions[DOOR_OPENED],
        first_try=share_of((_person(each), each.passed, 1) for each in visits),
        seconds=median_of([median(own) for own in seconds.values()]),
        reasons={
            code: _share_refused(tries, code) for code, _ in reasons.most_common(MOST_REASONS)
        },
        thresholds=_thresholds(connection, tries, model_id),
    )


def _person(each: Try) -> Hashable:
    return each.uid or id(each)


def _share_refused(tries: Sequence[Try], reason: str) -> Share:
    share = share_of((_person(t), not t.passed and t.reason == reason, 1) for t in tries)
    assert share
    return share


def _thresholds(
    connection: sa.Connection, tries: Sequence[Try], model_id: str
) -> list[ThresholdInUse]:
    by_rate: dict[float, list[float]] = defaultdict(list)
    key_id = ""
    for each in tries:
        if each.fmr is not None and each.threshold is not None:
            by_rate[each.fmr].append(each.threshold)
            key_id = each.key
    scores = DoorScores.read(connection, key_id, model_id).scores
    return [
        ThresholdInUse(
            fmr=fmr,
            tries=len(used),
            latest=used[-1],
            lowest=min(used),
            highest=max(used),
            others_above=share_of(
                (person, int((row >= used[-1]).sum()), int((~np.isnan(row)).sum()))
                for person, row in enumerate(scores)
            ),
        )
        for fmr, used in sorted(by_rate.items())
    ]
