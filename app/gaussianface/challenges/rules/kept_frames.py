"""Choose the frames for the verdict: three that face the camera, and one turned each way.

The turned frames tie the verdict to the head that moved. No choice depends on the reference, so
the five make one probe, and the verdict's rate holds for the whole challenge.
"""

from gaussianface.challenges.rules.movement import REACH
from gaussianface.challenges.rules.progress import Progress, Seen, Slot

FRONTAL_SLOTS: tuple[Slot, ...] = ("anchor", "early", "late")
FRONTAL = 0.1  # The greatest turn from rest.
LEAST_GAIN = 0.01  # A frame that is hardly better is not worth storing.


def offer(progress: Progress, seen: Seen) -> None:
    """Keep this frame of the anchor's person, if it is the best so far for its slot."""
    away = seen.turn - progress.rest
    slot: Slot
    if abs(away) <= FRONTAL:
        slot, miss = "late" if progress.answered else "early", abs(seen.turn)
    else:  # A turn that only just counts is best, since it shows most of the face.
        slot, miss = "left" if away > 0 else "right", abs(abs(away) - REACH)
    # A warning costs as much as missing the best turn by 0.2, or a pitch of 45 degrees.
    flaws = len(seen.warnings) + miss / 0.2 + abs(seen.pitch) / 45
    merit = (seen.information or 0) - 0.1 * flaws
    if slot not in progress.merits or merit > progress.merits[slot] + LEAST_GAIN:
        progress.keep, progress.merits = slot, progress.merits | {slot: merit}
