"""Compare or enrol the face of a live person, by the same steps as for a photo."""

from typing import cast

from gaussianface.access.accounts import SELF
from gaussianface.challenges.flow.jobs import combine_frames, compare_templates
from gaussianface.challenges.flow.stored import Evidence, StoredRequest
from gaussianface.challenges.rows import ChallengeRow
from gaussianface.challenges.rules import FRONTAL_SLOTS
from gaussianface.challenges.tries import TrailEntry
from gaussianface.errors import ConsentRequiredError, GaussianFaceError, ModelMismatchError
from gaussianface.methods.poorness import poorness
from gaussianface.people.details import Details, parse_details
from gaussianface.people.enrolment import IfUnlike, UsedInvitation, refusals
from gaussianface.people.identification import Probes
from gaussianface.pipeline.judged import JudgedFace, only_verdict
from gaussianface.pipeline.pairs import PairTerms
from gaussianface.pipeline.templates import FaceTemplate
from gaussianface.results import Verdict
from gaussianface.results.challenges import Outcome
from gaussianface.results.subjects import Identification, SubjectVerdict
from gaussianface.service.actions.enrolment import store_face
from gaussianface.service.actions.recognition import identify_with, verify_with
from gaussianface.service.auth import require_admin, require_enroller
from gaussianface.service.context import Context
from gaussianface.storage.model_registry import Model
from gaussianface.storage.scope import Expected

CONSENT_METHOD = "agreed on the enrolment page"
NOT_READ = "The earlier bundle that enrolled this subject found no face in the frame."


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
    named = context.expecting(Expected(row.uid))  # Their id may pass to somebody else meanwhile.
    try:
        if row.purpose == "liveness":
            outcome, entry = Outcome(passed=True, live=True), TrailEntry("live")
        elif row.purpose == "enrol":
            outcome = await _enrol(named, row, request, served, evidence)
        elif evidence.reference is not None:
            pair = PairTerms(request.fmr, served.method_name)
            verdict = await context.in_worker(compare_templates, evidence.reference, probe, pair)
            context.service.count("verify", [JudgedFace(probe.face, verdict)])
            outcome = _outcome(verdict)
            entry = TrailEntry(verdict.decision, verdict.model, verdict.score)
        elif row.purpose == "search":
            outcome = await _search(context, request.fmr, probes)
        else:
            outcome = await _verify(named, row.named_id(), request.fmr, probes)
    except GaussianFaceError as error:
        outcome, entry = Outcome(live=True, reason=error.code), TrailEntry(error.code)
    conclude = context.challenges.conclude
    return await context.service.in_database(conclude, row, outcome, entry)


async def _verify(
    context: Context, subject_id: str, fmr: float, probes: dict[str, FaceTemplate]
) -> Outcome:
    async def under(model: Model) -> list[FaceTemplate]:
        if model.id not in probes:
            raise ModelMismatchError(NOT_READ)
        return [probes[model.id]]

    *_, judged = await verify_with(context, subject_id, fmr, under)
    return _outcome(only_verdict(judged))


async def _search(context: Context, fmr: float, probes: dict[str, FaceTemplate]) -> Outcome:
    async def under(_: list[Model]) -> list[Probes]:
        return [probes]

    *_, judged = await identify_with(context, fmr, under)
    return _outcome(only_verdict(judged))


async def _enrol(
    context: Context, row: ChallengeRow, request: StoredRequest, served: Model, evidence: Evidence
) -> Outcome:
    """Enrol the clearest frontal frame, since thresholds hold for references of one photo."""
    # The account that made the invitation may have lost its role since.
    (require_admin if request.replace else require_enroller)(context.caller)
    if row.key == SELF and not evidence.consented:
        raise ConsentRequiredError("Agree to the notice first.", "consent")
    frontal = [evidence.kept[slot] for slot in FRONTAL_SLOTS if slot in evidence.kept]
    frontal.sort(key=lambda each: poorness(each.descriptors["quality"][None]).sum())
    templates = [
        await context.in_worker(combine_frames, [each], served.method_name) for each in frontal
    ]
    readings = [(served, min(templates, key=lambda each: len(refusals(each))))]
    models = await context.service.in_database(context.challenges.models, evidence.older)
    readings += [(model, evidence.older[model.id]) for model in models[1:]]
    consent: Details = {}
    if evidence.consented:
        consent["consent"] = {"method": CONSENT_METHOD, "notice": request.notice}
    if_unlike: IfUnlike = "replace" if request.replace else "refuse"
    zone, now = context.service.settings.zone, context.service.clock()
    used = UsedInvitation(row.id, parse_details(cast(Details, request.details), zone, now))
    source = row.id.encode()
    enrolment = await store_face(
        context, row.named_id(), source, readings, consent, if_unlike, used
    )
    return Outcome(passed=True, live=True, enrolment=enrolment)


def _outcome(verdict: Verdict | SubjectVerdict | Identification) -> Outcome:
    reason = None if verdict.match else verdict.decision
    return Outcome(passed=verdict.match, live=True, reason=reason, verdict=verdict)
