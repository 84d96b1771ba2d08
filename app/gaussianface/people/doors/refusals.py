"""Tell from a door's latest visits whether it refuses its owners, and why.

The trail does not know who really stood there. So each person counts once however often they try,
and refusals that one stranger could have caused count as one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from gaussianface.people.doors.tries import Try, first_tries

LATEST_VISITS = 30
LEAST_SHARE, LEAST_REFUSALS, MOST_OF_ONE_PERSON = 0.2, 4, 2
STRANGER_SECONDS = 600  # How long one stranger is taken to keep trying.
# A dark or small face also looks blurred, so the first of these that applies is the cause.
PICTURE_FAULTS = ("dark", "overexposed", "small_face", "steep", "blurred", "turned_away", "cut_off")
HIDING = {"low_information", "dark", "small_face"}  # Earlier bundles never give the first.
SCENE_FAULTS = ("room_unknown", "poster")
# A picture that is poor in a known way explains these too.
VAGUE = {"no_face", "no_match", "uncertain", "timed_out", "expired", "abandoned", "face_changed"}
NOBODYS_FAULT = {"fmr_unsupported", "model_mismatch", "liveness_unavailable", "unavailable"}
NOBODYS_FAULT |= {"too_late", "fmr_too_lax", "room_unknown"}
# The door's status tells of these while they last.
OUTAGES = {"service_down", "key_refused", "camera_down", "camera_frozen", "bad_reply"}
OUTAGES |= {"reader_down", "panel_down", "broker_down"}


class Refusing(NamedTuple):
    cause: str
    """A warning or a reason."""
    refused: int
    visits: int


def refusing_owners(tries: Sequence[Try]) -> Refusing | None:
    """None unless a fifth of the people, and more than one, were refused at their first try."""
    visits = _telling_visits(tries)[-LATEST_VISITS:]
    by_person: dict[str | int, list[Try]] = defaultdict(list)
    for number, visit in enumerate(visits):
        by_person[visit.uid or number].append(visit)
    people = by_person.values()
    refused = [[each for each in own if not each.passed] for own in people]
    causes = Counter(cause_of(each) for own in refused for each in own[:MOST_OF_ONE_PERSON])
    if causes.total() < LEAST_REFUSALS:
        return None
    if fmean(len(some) / len(own) for some, own in zip(refused, people, strict=True)) < LEAST_SHARE:
        return None
    # Two refusals with a known cause say more than any number without.
    cause = max(causes, key=lambda each: (each not in VAGUE and causes[each] > 1, causes[each]))
    return Refusing(cause, sum(map(len, refused)), len(visits))


def cause_of(visit: Try) -> str:
    warnings = visit.warnings or ()
    if visit.reason in NOBODYS_FAULT:
        return visit.reason
    return next((c for c in (*SCENE_FAULTS, *PICTURE_FAULTS) if c in warnings), visit.reason)


def _telling_visits(tries: Sequence[Try]) -> list[Try]:
    """Of the refusals that may be a stranger's, only one in ten minutes is kept."""
    passed_despite = {(each.uid, cause_of(each)) for each in tries if each.passed}
    kept, stranger_came = [], -math.inf
    for visit in (each for each in first_tries(tries) if each.reason not in OUTAGES):
        if not visit.passed and _may_be_a_strangers(visit, passed_despite):
            # A door without badges also looks at everybody who only stops before it.
            passer_by = visit.action == "identify" and visit.reason in VAGUE
            if passer_by or visit.time - stranger_came < STRANGER_SECONDS:
                continue
            stranger_came = visit.time
        kept.append(visit)
    return kept


def _may_be_a_strangers(visit: Try, passed_despite: set[tuple[str | None, str]]) -> bool:
    """Whether the picture was good enough, and nothing else ties the refusal to an owner."""
    if (cause := cause_of(visit)) in NOBODYS_FAULT:
        return False
    if cause in PICTURE_FAULTS:
        # An owner whose picture still shows who they are falls short, but is not ruled out.
        telling = HIDING.isdisjoint(visit.warnings or ()) or (visit.uid, cause) in passed_despite
        return visit.decision == "no_match" and telling
    return visit.uid is None or cause == "no_match"
