"""A door: a badge number and up to five frames go in, and "unlock" or "deny" comes out.

    DOOR_KEY=... python examples/door.py 1042 frame-*.jpg && open-the-relay

The exit status is 0 for unlock, and for nothing else. The service needs a liveness model
(docs/liveness.md), or every try is denied.
"""

import os
import sys
from pathlib import Path

from gaussianface.client import Client

FALSE_MATCH_RATE = 1e-4


def may_enter(badge: str, frames: list[Path]) -> bool:
    url, key = os.environ.get("DOOR_URL", "http://localhost:8000"), os.environ.get("DOOR_KEY")
    try:
        # Somebody is waiting, so give up early. They can try again.
        with Client(url, key, timeout=5, retries=1, longest_wait=1) as client:
            # The largest face is the nearest person's. Somebody behind them is not judged.
            verdict = client.verify_subject(
                badge, frames, fmr=FALSE_MATCH_RATE, faces="largest", liveness=True
            )
    except Exception as error:  # Whatever went wrong, the door stays shut.
        print(f"{getattr(error, 'code', type(error).__name__)}: {error}", file=sys.stderr)
        return False
    if verdict.decision == "not_live":
        print("not_live: This may be a print or a screen, or two people in turn.", file=sys.stderr)
    if "multiple_faces" in verdict.warnings:
        print("multiple_faces: Somebody else is in view, and may follow.", file=sys.stderr)
    return verdict.match and verdict.subject_id == badge


def main() -> int:
    # No option parser: a badge that read "--help" would exit with 0.
    if len(sys.argv) < 3:
        sys.exit("Usage: door.py BADGE FRAME [FRAME ...]")
    unlock = may_enter(sys.argv[1], [Path(frame) for frame in sys.argv[2:]])
    print("unlock" if unlock else "deny")
    return 0 if unlock else 1


if __name__ == "__main__":
    sys.exit(main())
