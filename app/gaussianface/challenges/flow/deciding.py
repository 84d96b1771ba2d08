"""Compare or enrol the face of a live person, by the same steps as for a photo."""

from typing import Any

from gaussianface.challenges.flow.jobs import combine_frames, compare_templates
from gaussianface.challenges.flow.stored import Evidence, StoredRequest
from gaussianface.challenges.rows import ChallengeRow
from gaussianface.challenges.rules import FRONTAL_SLOTS
from gaussianface.challenges.tries import TrailEntry
from gaussianface.errors import GaussianFaceError, UnavailableError
from gaussianface.methods.poorness import poorness
from gaussianface.people.enrolment import IfUnlike, refusals
from gaussianface.pipeline.decisions import JudgedFace, only_verdict
from gaussianface.pipeline.pairs import PairTerms
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results.challenges import Outcome
from gaussianface.service.actions.enrolment import store_face
from gaussianface.service.context import Context
from gaussianface.storage.model_registry import Model

CONSENT_METHOD = "agreed on the enrolment page"


async def probe_of(context: Context, served: Model, evidence: Evidence) -> FaceTemplate:
    """One template from all the kept frames, so the face gets one chance to match."""
    return await context.in_worker(combine_frames, [*evidence.kept.values()], served.method_name)


async def compare_or_enrol(
    context: Context, row: ChallengeRow, served: Model, evidence: Evidence, probe: FaceTemplate
) -> ChallengeRow:
    """End a `deciding` challenge, and return its row. Any error means that it has not passed."""
    request = StoredRequest.of(row)
    probes = {served.id: probe, **evidence.older}
    entry: TrailEntry | None = None  # For the trail, where the step does not write to it.
    try:
        if row.purpose == "liveness":
            outcome, entry = Outcome(passed=True, live=True), TrailEntry("live")
        elif row.purpose == "enrol":
            outcome = await _enrol(context, row, request, served, evidence)
        elif evidence.reference is not None:
            pair = PairTerms(request.fmr, served.method_name)
            verdict = await context.in_worker(compare_templates, evidence.reference, probe, pair)
            outcome = _outcome(context, "verify", [JudgedFace(probe.face, verdict)])
            entry = TrailEntry(verdict.decision, verdict.model, verdict.score)
        elif row.purpose == "search":
            outcome = await _search(context, request.fmr, probes)
        else:
            outcome = await _verify(context, row.named_id(), request.fmr, probes)
    except GaussianFaceError as error:
        outcome, entry = Outcome(live=True, reason=error.code), TrailEntry(error.code)
    conclude = context.challenges.conclude
    return await context.service.in_database(conclude, row, outcome, entry)


async def _verify(
    context: Context, subject_id: str, fmr: float, probes: dict[str, FaceTemplate]
) -> Outcome:
    service, key, steps = context.service, context.caller.name, context.collection.verification
    model = await service.in_database(steps.prepare, subject_id, fmr)
    if model.id not in probes:
        raise UnavailableError("The subject was enrolled again just now. Try again.")
    judged = await service.in_database(
        steps.verify, key, subject_id, fmr, model, [probes[model.id]]
    )
    return _outcome(context, "verify_subject", judged)


async def _search(context: Context, fmr: float, probes: dict[str, FaceTemplate]) -> Outcome:
    service, key, steps = context.service, context.caller.name, context.collection.identification
    models = await service.in_database(steps.prepare, key, fmr)
    judged = await service.in_database(steps.identify, key, fmr, models, [probes])
    return _outcome(context, "identify", judged)


async def _enrol(
    context: Context, row: ChallengeRow, request: StoredRequest, served: Model, evidence: Evidence
) -> Outcome:
    """Enrol the clearest frontal frame, since thresholds hold for references of one photo."""
    frontal = [evidence.kept[slot] for slot in FRONTAL_SLOTS if slot in evidence.kept]
    frontal.sort(key=lambda each: poorness(each.descriptors["quality"][None]).sum())
    templates = [
        await context.in_worker(combine_frames, [each], served.method_name) for each in frontal
    ]
    readings = [(served, min(templates, key=lambda each: len(refusals(each))))]
    models = await context.service.in_database(context.challenges.models, evidence.older)
    readings += [(model, evidence.older[model.id]) for model in models[1:]]
    details = request.details.as_changes()
    if evidence.consented:
        details["consent"] = {"method": CONSENT_METHOD, "notice": request.notice}
    # If the id was free when the link was made, whoever has been given it since keeps their faces.
    if_unlike: IfUnlike = "replace" if request.replace and row.subject is not None else "refuse"
    source = row.id.encode()
    enrolment = await store_face(context, row.named_id(), source, readings, details, if_unlike)
    return Outcome(passed=True, live=True, enrolment=enrolment)


def _outcome(context: Context, action: str, judged: list[JudgedFace[Any]]) -> Outcome:
    context.service.count(action, judged)
    verdict = only_verdict(judged)
    reason = None if verdict.match else verdict.decision
    return Outcome(passed=verdict.match, live=True, reason=reason, verdict=verdict)
