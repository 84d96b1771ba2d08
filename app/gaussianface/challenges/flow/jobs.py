"""What a worker does for a challenge."""

from gaussianface.arrays import Floats
from gaussianface.challenges.following import Anchor, Followed, Follower, Track
from gaussianface.challenges.light import is_black
from gaussianface.errors import blaming
from gaussianface.imaging.decode import decode_photo
from gaussianface.monitoring.timing import timed
from gaussianface.pipeline.judged import only_verdict
from gaussianface.pipeline.observations import Observation
from gaussianface.pipeline.pairs import PairTerms, checked_method, judge_pairs, projected
from gaussianface.pipeline.templates import FaceTemplate, combine
from gaussianface.pipeline.verifier import Verifier
from gaussianface.results import Verdict

MOST_FRAME_PIXELS = 9_000_000  # 4K video fits. Anybody who is given a link can send frames.


def read_frame(
    verifier: Verifier, frame: bytes, method_name: str, track: Track | None, anchor: Anchor | None
) -> Followed:
    """The challenge's face in this frame, with its pose and its likeness to `anchor`."""
    with blaming("image"), timed("decode"):
        photo = decode_photo(frame, most_pixels=MOST_FRAME_PIXELS)
    if is_black(photo.pixels):
        return Followed(track, black=True)
    follower = Follower(verifier.observer, verifier.bundle.methods[method_name], photo)
    return follower.follow(track, anchor)


def project_frame(verifier: Verifier, kept: Observation, method_name: str) -> Floats:
    """As `Reading.projected`, for a frame that another replica read."""
    method = verifier.bundle.methods[method_name]
    with timed("compare"):
        return method.project(combine([kept], method).template)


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
