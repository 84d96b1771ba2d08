"""What a judged try leaves behind: the site's scores, the lock-out's count and the trail."""

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.people.judging import Finding
from gaussianface.people.site_rates.door_scores import DoorScores
from gaussianface.storage.subjects import SubjectRow, find_subject


def record_try(
    connection: sa.Connection,
    key: str,
    finding: Finding,
    door: DoorScores,
    named: SubjectRow | None,
) -> None:
    """`named` is the subject whom the try named, or None for a search.

    Call it in the transaction that judged the try, so that no decision is given unrecorded.
    """
    reading, subject, ruling = finding
    if subject and ruling.sure:
        scores = reading.sample.scores_of(reading.model, reading.projected, subject.number)
        door.with_try(subject.number, scores).write(connection, key, reading.model.id)
    outcome, score = (ruling.decision, reading.model.reply_id), ruling.comparison.score
    warnings = {*reading.probe.face.warnings, *ruling.fields()["warnings"]}
    facts = audit.TryFacts(
        warnings=sorted(warnings), fmr=ruling.threshold.fmr, threshold=ruling.threshold.score
    )
    if named:
        lockout.count_try(connection, named, match=ruling.match)
        audit.record(connection, key, "verify", named, *outcome, score, facts=facts)
    elif subject and ruling.match:
        lockout.count_found(connection, found := find_subject(connection, subject.subject_id))
        audit.record(connection, key, "identify", found, *outcome, score, facts=facts)
    else:
        audit.record(connection, key, "identify", None, *outcome, facts=facts)
