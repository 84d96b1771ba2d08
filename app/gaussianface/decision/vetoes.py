"""What refuses a face whatever it scores."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from gaussianface.decision.policy import ONE_PERSON, known_face
from gaussianface.decision.threshold import Measured
from gaussianface.results.liveness import DIFFERENT_PEOPLE, Frames, Liveness

LIKELIER_ANOTHER = "likelier_another_subject"
LEAST_LEAD = 1.0
"""How much higher another subject must score, for a face to be clearly theirs."""


class Probe(NamedTuple):
    """What a decision needs to know of the face that is being checked, beside its score."""

    warnings: Sequence[str] = ()
    liveness: Liveness | None = None
    frames: Frames | None = None
    overlooked_damage: float = 0
    """By how many powers of ten the rate must be stricter, for damage that the bundle misses."""

    @property
    def denial(self) -> Literal["not_live", "no_match"] | None:
        """The decision that this face gets whomever it is compared with, if any."""
        if self.liveness is not None and not self.liveness.live:
            return "not_live"
        return "no_match" if DIFFERENT_PEOPLE in self.warnings else None


class Rival(NamedTuple):
    """Another subject, who is nearer to the probe than the one that it is judged against."""

    score: float
    """The probe's, against the rival."""
    likeness: float
    """The rival's score against the subject that the probe is judged against."""


def is_anothers(score: float, rivals: Sequence[Rival], everybody: int, measured: Measured) -> bool:
    """Whether the face is clearly a rival's, unless that rival is the subject's second id."""
    if not rivals:
        return False
    known, one_person = (measured.threshold(p).score for p in (known_face(everybody), ONE_PERSON))
    least = max(known, score + LEAST_LEAD)
    return any(each.score >= least and not each.likeness >= one_person for each in rivals)


def copies_of_prints(faces: Sequence[Probe], score: Callable[[int, int], float]) -> set[int]:
    """The places of a photo's faces that show the same person as a face that is not live.

    They count as not live too. Four sizes of one print in a frame would otherwise have four
    chances at the liveness check. `score` compares the faces at two places.
    """
    failed = [n for n, face in enumerate(faces) if face.denial == "not_live"]
    others = [n for n, face in enumerate(faces) if not face.denial]
    return {n for n in others if any(score(n, each) >= 0 for each in failed)}
