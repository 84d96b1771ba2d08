"""Judge the faces of one photo against one face of another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaussianface.decision.judge import Comparison, judge
from gaussianface.decision.policy import Policy
from gaussianface.decision.rates import share_rate
from gaussianface.decision.threshold import Measured
from gaussianface.decision.vetoes import Probe
from gaussianface.errors import InvalidRequestError
from gaussianface.methods.base import Method
from gaussianface.models.bundle import Bundle
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.templates import FaceTemplate, combine_each
from gaussianface.results import FacePair, HeatMap, Verdict


class PairTerms(NamedTuple):
    """How the faces of two photos are judged."""

    fmr: float
    method: str | None = None
    """None for the bundle's default."""
    liveness: bool = False
    """Whether the probes must pass the liveness check."""
    explain: bool = False
    shared_rate: bool = True
    """Whether `fmr` holds for all probes together. Otherwise it holds for each alone."""


def checked_method(bundle: Bundle, method: str | None) -> str:
    """The method's name, or the default's for None. An unknown name is refused."""
    name = bundle.manifest.default_method if method is None else method
    if name not in bundle.methods:
        raise InvalidRequestError(f"Choose one of {', '.join(bundle.methods)}.", "method")
    return name


def checked_terms(bundle: Bundle, terms: PairTerms) -> str:
    """The method's name. It refuses an unknown method or rate, before any photo is read."""
    name = checked_method(bundle, terms.method)
    bundle.curves[name].threshold(terms.fmr)
    return name


def pair_templates(seen: Sequence[Observation], method: Method) -> list[FaceTemplate]:
    """Each face's template, with all the work done that does not need the other photo."""
    with timed("combine"):
        return [projected(each, method) for each in combine_each(seen, method)]


def projected(face: FaceTemplate, method: Method) -> FaceTemplate:
    """A face from `combine`, in the form that `judge_pairs` takes."""
    return face._replace(template=method.project(face.template))


def judge_pairs(
    bundle: Bundle,
    reference: FaceTemplate,
    probes: Sequence[FaceTemplate],
    terms: PairTerms,
    heat: HeatMap | None = None,
) -> list[JudgedFace[Verdict]]:
    """A verdict on each probe. Those that a shared rate cannot cover are listed without one.

    The reference and the probes must be `projected`.
    """
    method = bundle.methods[name := checked_method(bundle, terms.method)]
    curve, count, rate, judged = bundle.curves[name], len(probes), terms.fmr, []
    if terms.shared_rate:
        count, rate = share_rate(rate, count, 1, curve.min_fmr)
    for probe in probes[:count]:
        # A fixed order makes even the rounding the same when the photos are swapped.
        pair = sorted([reference.template, probe.template], key=np.ndarray.tobytes)
        latent = method.compare_projected(*pair)
        comparison = Comparison(latent.score.item(), latent.variance.item())
        ruling = judge(_as_probe_of(reference, probe), comparison, Policy(rate), Measured(curve))
        verdict = Verdict(
            **ruling.fields(*reference.warnings),
            method=name,
            model=bundle.id,
            faces=FacePair(a=reference.face, b=probe.face),
            heat_map=heat,
        )
        judged.append(JudgedFace(probe.face, verdict, ruling.threshold.stricter))
    return judged + [JudgedFace(probe.face) for probe in probes[count:]]


def _as_probe_of(reference: FaceTemplate, probe: FaceTemplate) -> Probe:
    """The probe, with what only the pair shows: the check that decides, and a photo sent twice."""
    use_reference = reference.liveness is not None and probe.denial != "not_live"
    image, liveness = (
        ("image_a", reference.liveness) if use_reference else ("image_b", probe.liveness)
    )
    if liveness is not None:
        liveness = liveness.model_copy(update={"image": image})
    same = ["same_photo"] * np.array_equal(reference.template, probe.template)
    shared_damage = min(probe.overlooked_damage, reference.overlooked_damage)
    return Probe(probe.warnings + same, liveness, probe.frames, shared_damage)
