"""What a challenge's frame costs over HTTP, and whether eight challenges at once all finish."""

import argparse
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from PIL import Image

from gaussianface.training.data.lfw import Lfw
from research.benchmarks.service import Request, Running, on_cores, running, upload

LEVEL_HEAD = re.compile(r"person(\d\d)([12])\d\d\+0([+-]\d+)")
AT_ONCE, ROUNDS, PAIRS = 8, 3, 100
FRAME_SECONDS, REACTION_SECONDS = 0.1, 0.5
GOALS, STEP = {"turn_left": 45, "turn_right": -45}, 15  # In degrees.

Head = dict[int, bytes]
"""JPEGs of 640 x 480, by degrees to the person's own left."""


class Run(NamedTuple):
    outcome: dict[str, Any]
    frames: int
    seconds: float


def heads_in(folder: Path) -> dict[tuple[str, str], Head]:
    """By person and series."""
    heads: dict[tuple[str, str], Head] = {}
    for path in sorted(folder.rglob("person*.jpg")):
        if found := LEVEL_HEAD.match(path.name):
            Image.open(path).resize((640, 480)).save(jpeg := BytesIO(), "JPEG", quality=85)
            heads.setdefault((found[1], found[2]), {})[-int(found[3])] = jpeg.getvalue()
    return heads


def answer(service: Running, person: str, head: Head) -> Run:
    """Verify a person who reacts in half a second, and then turns one step for each frame."""
    body = json.dumps({"subject_id": person}).encode()
    with service.connect() as connection:
        request = Request("/v1/challenges", body, [("Content-Type", "application/json")])
        made = connection.send(request).json()
        path = f"/v1/challenges/{made['challenge_id']}"
        headers = [("Authorization", f"Bearer {made['token']}"), ("Content-Type", "image/jpeg")]
        started = changed = time.monotonic()
        step, degrees, goal, frames = {"state": "running", "prompt": "face_camera"}, 0, 0, 0
        while step["state"] == "running":
            if time.monotonic() - changed >= REACTION_SECONDS:
                goal = GOALS.get(step["prompt"], 0)
            degrees += max(-STEP, min(goal - degrees, STEP))
            reply = connection.send(Request(f"{path}/frames", head[degrees], headers))
            if reply.json()["prompt"] != step["prompt"]:
                changed = time.monotonic()
            step, frames = reply.json(), frames + 1
            time.sleep(max(0, FRAME_SECONDS - reply.seconds))
        return Run(connection.send(Request(path)).json(), frames, time.monotonic() - started)


def processor_seconds(service: Running) -> float:
    processes = service.process, *service.process.children()
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--pointing", type=Path, required=True, help="Pointing'04")
    arguments = parser.parse_args()
    heads = heads_in(arguments.pointing)
    people = sorted({person for person, _ in heads})[:AT_ONCE]
    pairs = [
        upload("/v1/verify?faces=central", image_a=a.read_bytes(), image_b=b.read_bytes())
        for a, b, _ in Lfw(arguments.data).test_pairs()[:PAIRS]
    ]
    with on_cores(2), running(workers=2) as service, service.connect() as connection:
        for person in people:
            connection.send(upload(f"/v1/subjects/{person}/faces", image=heads[person, "2"][0]))

        def one_pair(request: Request) -> None:
            with service.connect() as own:
                assert own.send(request).status == 200

        runs: list[Run] = []
        for_pairs = for_frames = 0.0
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for _ in range(ROUNDS):  # In turn, so that a change in the machine's speed hits both.
                before = processor_seconds(service)
                list(pool.map(one_pair, pairs))
                between = processor_seconds(service)
                runs += pool.map(lambda person: answer(service, person, heads[person, "1"]), people)
                for_pairs += between - before
                for_frames += processor_seconds(service) - between
    frames, reasons = sum(run.frames for run in runs), [run.outcome["reason"] for run in runs]
    print(
        f"Processor time: {1000 * for_frames / frames:.1f} ms a frame, "
        f"{1000 * for_pairs / (ROUNDS * PAIRS):.1f} ms an LFW pair\n"
        f"{AT_ONCE} at once, {ROUNDS} times: {reasons.count(None)} of {len(runs)} passed, "
        f"in a median of {median(run.seconds for run in runs):.1f} s, "
        f"at {frames / sum(run.seconds for run in runs):.1f} frames a second each\n"
        f"Reasons for the others: {[reason for reason in reasons if reason]}"
    )


if __name__ == "__main__":
    main()
