"""The rules of a head-turn challenge. They read no clock, no pixel and no database.

    progress = start("prompts", now, random.SystemRandom(), same_score)
    for each frame:
        progress = advance(progress, now, seen)     # `seen` is None if there is no face.
        if progress.keep:
            kept[progress.keep] = the frame's observation
        reply with progress.prompt and progress.hint, until there is a progress.outcome

`Seen.likeness` is the frame's score against `kept["anchor"]`. Once the outcome is `live`, the kept
frames make the probe of one verdict. Only those in `FRONTAL_SLOTS` are fit to enrol.
"""

from gaussianface.challenges.rules.kept_frames import FRONTAL_SLOTS
from gaussianface.challenges.rules.link import Arrival
from gaussianface.challenges.rules.progress import Ending, Hint, Kind, Progress, Prompt, Seen, Slot
from gaussianface.challenges.rules.steps import (
    LEAST_FRAME_SECONDS,
    MOST_FRAMES,
    advance,
    excuse_stall,
    start,
)

__all__ = [
    "FRONTAL_SLOTS",
    "LEAST_FRAME_SECONDS",
    "MOST_FRAMES",
    "Arrival",
    "Ending",
    "Hint",
    "Kind",
    "Progress",
    "Prompt",
    "Seen",
    "Slot",
    "advance",
    "excuse_stall",
    "start",
]
