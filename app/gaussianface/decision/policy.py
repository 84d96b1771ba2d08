"""What is asked of a comparison. The checks beside a verdict have their policies here."""

from typing import NamedTuple

from gaussianface.defaults import DEFAULT_FMR


class Policy(NamedTuple):
    fmr: float
    """The false-match rate for one face, against all the subjects whom it is compared with."""
    among: int | None = None
    """For a search, how many subjects those are. None if one subject or one photo was named."""
    stricter_by: float = 1
    """Divides the rate, even to below the lowest that the bundle supports."""
    estimated: bool = False
    """Whether `fmr` itself may be below that. A verdict on a try never allows it."""


OWN_FACE = Policy(DEFAULT_FMR, estimated=True)
"""A face may join a subject's others only if it would be admitted as that subject."""

SURE = Policy(1e-4, estimated=True)
"""A site learns only from a face that passes this, so a stranger's tries change nothing."""

ONE_PERSON = Policy(1e-5, estimated=True)
"""Two ids whose references pass this belong to one person."""


def known_face(subjects: int) -> Policy:
    """A face is known as one of this many subjects if a search would find it."""
    return Policy(DEFAULT_FMR, among=subjects, estimated=True)


def merge(fmr: float) -> Policy:
    """A wrong merge admits somebody for good, so a rate laxer than the default does not apply."""
    return Policy(min(fmr, DEFAULT_FMR))


def upgrade(fmr: float, among: int | None) -> Policy:
    """A probe that becomes a reference would admit a stranger for good, and not just once."""
    return Policy(min(fmr, DEFAULT_FMR), among, stricter_by=100, estimated=True)
