"""What the rules are told of a frame, and all that they remember between frames."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel

from gaussianface.challenges.rules.link import Link
from gaussianface.challenges.rules.plan import LEFT, Step

Kind: TypeAlias = Literal["prompts", "turn"]
Prompt: TypeAlias = Literal["face_camera", "turn_left", "turn_right"]
Hint: TypeAlias = Literal[
    "no_face",
    "move_closer",
    "move_to_centre",
    "more_light",
    "less_light",
    "uncover_face",
    "look_straight",
    "hold_still",
    "turn_further",
    "turn_less",
    "turn_slowly",
    "several_faces",
    "slow_connection",
]
Ending: TypeAlias = Literal[
    "live",
    "timed_out",  # No face came to rest, or a prompt was not answered in time.
    "wrong_side",
    "turned_early",  # The head turned while it was asked to face the camera.
    "face_changed",
    "no_movement",  # The poses were shown, but not the way between them.
    "too_many_frames",
]
Slot: TypeAlias = Literal["anchor", "early", "late", "left", "right"]
Phase: TypeAlias = Literal["settling", "waiting", "turning", "returning", "looking_both_ways"]


class Seen(NamedTuple):
    """The followed face in one frame."""

    turn: float
    pitch: float
    """These two are as in `Pose`."""
    likeness: float | None
    """The face's score against the frame kept as `anchor`. None while there is no such frame."""
    warnings: Sequence[str] = ()
    """The codes of `Quality.warnings`, which cover the face's size, place and light."""
    information: float | None = None
    """As in `Quality`. Of two frames, the one with more is kept."""
    too_dark: bool = False
    """Whether a turning head would be smeared."""
    rivalled: bool = False
    """Whether another face is so prominent that either could be the one that is meant."""


class Progress(BaseModel):
    """The state of a challenge. It holds the prompts to come, so the client must never see it.

    Times are seconds on the server's clock. Callers read the fields down to `answered`.
    """

    outcome: Ending | None = None
    """None while the challenge runs. Every value but `live` is a reason for failing."""
    hint: Hint | None = None
    warnings: tuple[str, ...] = ()
    """Those of the face as it last was before any turn. They tell an admin about the camera."""
    keep: Slot | None = None
    """Where to keep the latest frame, in place of what is there. There are five slots."""
    prompted: bool = False
    """Whether a turn has been asked for. From then on the challenge counts as a try."""
    deadline: float
    """The challenge fails if it has not moved on by then."""
    answered: int = 0
    """How many turns are done."""

    kind: Kind
    same_score: float
    steps: tuple[Step, ...]
    phase: Phase = "settling"
    due: float = 0
    """When the phase began, or while waiting, when the next prompt is to be shown."""
    frames: int = 0
    time: float
    """When the latest frame arrived."""
    link: Link = Link()
    sequence: int = 0
    """The device's number for its latest request."""
    device: str = ""
    """The name that the device gave itself, if any."""
    excused: float = 0
    excused_until: float = 0
    """How much time was given back because the service stalled, and up to when."""
    black_frames: int = 0
    """How many in a row."""
    asked_for_light: float | None = None
    """When that was first done."""
    resting: tuple[float, ...] = ()
    """The turns of the frames since the anchor, while the head settles."""
    rest: float = 0
    """The person's own resting turn."""
    last: tuple[float, float] | None = None
    """When the latest frame of the anchor's person was taken, and its turn."""
    turns: frozenset[int] = frozenset()
    """Every turn that this person was seen at, in hundredths."""
    jumps: int = 0
    strangers: int = 0
    """How many frontal frames in a row have shown somebody else."""
    merits: dict[Slot, float] = {}
    """How good the frame in each slot is."""

    def is_of_another(self, device: str) -> bool:
        return self.device not in ("", device)

    def is_in_step_with(self, other: "Progress") -> bool:
        """Whether going back to `other` would change no prompt, time or device."""
        names = ("phase", "outcome", "due", "deadline", "device")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    @property
    def prompt(self) -> Prompt | None:
        """What to ask of the person now. Left is their own."""
        if self.outcome:
            return None
        if self.phase in ("turning", "looking_both_ways"):
            return "turn_left" if self.steps[self.answered].side == LEFT else "turn_right"
        return "face_camera"
