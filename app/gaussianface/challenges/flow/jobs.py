"""What a worker does for a challenge."""

from typing import NamedTuple

from gaussianface.challenges.rules import Seen
from gaussianface.errors import blaming
from gaussianface.imaging.decode import decode_photo
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.judged import only_verdict
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.pairs import PairTerms, checked_method, judge_pairs, projected
from gaussianface.pipeline.selection import Selection
from gaussianface.pipeline.templates import FaceTemplate, combine
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Verdict

MOST_FRAME_PIXELS = 9_000_000  # 4K video fits. Anybody who is given a link can send frames.


class FrameReading(NamedTuple):
    observation: Observation
    seen: Seen


def read_frame(
    verifier: Verifier, frame: bytes, method_name: str, anchor: Observation | None
) -> FrameReading:
    """The frame's largest face, with its pose and its likeness to `anchor`, or `NoFaceError`."""
    with blaming("image"), timed("decode"):
        pixels = decode_photo(frame, most_pixels=MOST_FRAME_PIXELS).pixels
    observation = verifier.observe(pixels, Selection("largest"), method_name)[0]
    face, likeness = observation.face, None
    if anchor:
        with timed("compare"):
            method = verifier.bundle.methods[method_name]
            templates = (combine([each], method).template for each in (anchor, observation))
            likeness = method.compare(*templates).score.item()
    pitch, information = face.quality.pitch or 0, face.quality.information
    seen = Seen(observation.turn, pitch, likeness, face.warnings, information)
    return FrameReading(observation, seen)


def combine_frames(verifier: Verifier, kept: list[Observation], method_name: str) -> FaceTemplate:
    with timed("combine"):
        return combine(kept, verifier.bundle.methods[method_name])


def compare_templates(
    verifier: Verifier, reference: FaceTemplate, probe: FaceTemplate, terms: PairTerms
) -> Verdict:
    method = verifier.bundle.methods[checked_method(verifier.bundle, terms.method)]
    with timed("compare"):
        reference, probe = (projected(each, method) for each in (reference, probe))
        return only_verdict(judge_pairs(verifier.bundle, reference, [probe], terms))
