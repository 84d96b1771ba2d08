"""Challenges over HTTP on two cores: a frame's cost, many at once, onlookers and poor light.

The device takes at most ten frames of 640 x 480 a second, and waits for each reply. Heads move by
the clock.
"""

import argparse
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import httpx

from gaussianface.training.data.lfw import Lfw
from research.benchmarks import challenge_scenes as scenes
from research.benchmarks.challenge_scenes import Mover, MovingHead, Scene, jpeg
from research.benchmarks.service import Request, Running, on_cores, running, upload

FRAME_SECONDS, PAIRS, ROUNDS = 0.1, 100, 3
GIVE_UP_SECONDS = 8  # Without a prompt.
PARTS = ("cost", "crowd", "scenes")
SCENES = {
    **{f"An onlooker {n} times as large": scenes.beside_an_onlooker(n) for n in (0.6, 1, 1.3, 2)},
    "At night": scenes.at_night,
}


class Run(NamedTuple):
    ending: str
    frames: int = 0
    seconds: float = 0


class Bench:
    def __init__(self, service: Running, pointing: Path, together: int) -> None:
        self._together = together
        self._service, self._heads, self._rng = service, scenes.heads_in(pointing), Random(0)
        self._people = sorted({person for person, _ in self._heads})

    def run(self, scene: Scene, count: int, at_once: int) -> list[Run]:
        """The people take turns, first as quick movers and then as slow ones."""
        films, people = {}, self._people
        for person, other in zip(people, people[1:] + people[:1], strict=True):
            pictures = scene(self._heads[person, "1"], self._heads[other, "1"])
            films[person] = {degrees: jpeg(each) for degrees, each in pictures.items()}
        tries = [
            (people[n % len(people)], Mover.drawn(n // len(people) % 2 == 1, self._rng))
            for n in range(count)
        ]
        with ThreadPoolExecutor(at_once) as pool:
            return [*pool.map(lambda each: self._answer(each[0], each[1], films[each[0]]), tries)]

    def enrol(self) -> None:
        with self._service.connect() as connection:
            for person in self._people:
                photo = jpeg(self._heads[person, "2"][0])
                connection.send(upload(f"/v1/subjects/{person}/faces", image=photo))

    def _answer(self, person: str, mover: Mover, film: dict[int, bytes]) -> Run:
        body = json.dumps({"subject_id": person}).encode()
        with self._service.connect() as connection:
            request = Request("/v1/challenges", body, [("Content-Type", "application/json")])
            if "token" not in (made := connection.send(request).json()):
                return Run(f"not begun, {made['code']}")
            path, head = f"/v1/challenges/{made['challenge_id']}", MovingHead(mover)
            started, frames, prompted = time.monotonic(), 0, False
            while True:
                taken: list[bytes] = []
                while len(taken) < self._together:
                    time.sleep(FRAME_SECONDS if taken else 0)
                    taken.append(film[head.degrees(time.monotonic() - started)])
                reply = connection.send(frames_request(path, made["token"], taken))
                step, frames, now = reply.json(), frames + len(taken), time.monotonic() - started
                if reply.status != 200:
                    return Run(f"{'under way' if prompted else 'not begun'}, {step['code']}")
                if step["state"] != "running":
                    return Run(
                        connection.send(Request(path)).json()["reason"] or "passed", frames, now
                    )
                prompted |= step["prompt"] != "face_camera"
                if not prompted and now > GIVE_UP_SECONDS:
                    return Run(f"not begun, {step['hint']}")
                head.hear(now, step["prompt"])
                time.sleep(max(0, FRAME_SECONDS - reply.seconds))

    def cost(self, pairs: list[Request]) -> None:
        def one_pair(request: Request) -> None:
            with self._service.connect() as own:
                assert own.send(request).status == 200

        for_pairs, for_frames, frames = 0.0, 0.0, 0
        for _ in range(ROUNDS):  # In turn, so that a change in the machine's speed hits both.
            before = self._processor_seconds()
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(one_pair, pairs))
            between = self._processor_seconds()
            frames += sum(run.frames for run in self.run(scenes.alone, 8, 2))
            for_pairs += between - before
            for_frames += self._processor_seconds() - between
        print(
            f"Processor time: {1000 * for_frames / frames:.1f} ms a frame, "
            f"{1000 * for_pairs / (ROUNDS * len(pairs)):.1f} ms an LFW pair"
        )

    def _processor_seconds(self) -> float:
        processes = self._service.process, *self._service.process.children()
        return sum(sum(each.cpu_times()[:2]) for each in processes)


def frames_request(path: str, token: str, frames: list[bytes]) -> Request:
    """As a form, which is how the page sends them."""
    form = httpx.Request("POST", "http://localhost", files=[("image", each) for each in frames])
    headers = [("Authorization", f"Bearer {token}"), ("Content-Type", form.headers["content-type"])]
    return Request(f"{path}/frames", form.read(), headers)


def report(name: str, runs: list[Run]) -> None:
    print(f"{name}: {dict(Counter(run.ending for run in runs))}", end="")
    if ended := [run for run in runs if run.frames]:
        rate = sum(run.frames for run in ended) / sum(run.seconds for run in ended)
        print(f", median {median(run.seconds for run in ended):.1f} s, {rate:.1f} frames/s", end="")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--pointing", type=Path, required=True, help="Pointing'04")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--together", type=int, default=2, help="frames in a request")
    arguments = parser.parse_args()
    with on_cores(2), running(workers=2) as service:
        (bench := Bench(service, arguments.pointing, arguments.together)).enrol()
        if "cost" in arguments.parts:
            bench.cost(
                [
                    upload(
                        "/v1/verify?faces=central", image_a=a.read_bytes(), image_b=b.read_bytes()
                    )
                    for a, b, _ in Lfw(arguments.data).test_pairs()[:PAIRS]
                ]
            )
        if "crowd" in arguments.parts:
            for count in (16, 60) * ROUNDS:
                report(f"{count} at once", bench.run(scenes.alone, count, count))
        if "scenes" in arguments.parts:
            for name, scene in SCENES.items():
                report(name, bench.run(scene, 32, 8))


if __name__ == "__main__":
    main()
