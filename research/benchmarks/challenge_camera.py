"""A camera for any browser. It shows a head that does as the page says, and moves by the clock."""

import json
from base64 import b64encode
from pathlib import Path

from research.benchmarks.challenge_scenes import Mover

SCRIPT = Path(__file__).with_suffix(".js").read_text()


def camera_script(jpegs: dict[int, bytes], mover: Mover, longest_step: float = 3600) -> str:
    """JavaScript to run before the camera opens. `jpegs` are by degrees to the person's left.

    If the browser stalls for over `longest_step` seconds, the head waits for it.
    """
    encoded = {degrees: b64encode(each).decode() for degrees, each in jpegs.items()}
    settings = {"jpegs": encoded, "longestStep": longest_step, **mover._asdict()}
    return SCRIPT.replace("SETTINGS", json.dumps(settings))
