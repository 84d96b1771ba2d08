"""How often live people and attacks pass a head-turn challenge, by the rules and the networks.

Real pictures are played on a simulated clock. A live person must also get a `match` against a
photo from their other series. An attack counts as passed once the rules call it live.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import TypeVar, get_args

import numpy as np

from gaussianface.challenges.rules import Kind
from gaussianface.challenges.rules.movement import REACH
from gaussianface.challenges.rules.plan import LEFT, RIGHT
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.models.bundle import Bundle
from gaussianface.training.data.lfw import Lfw
from research.benchmarks import challenge_actors as actors
from research.benchmarks import challenge_frames as frames
from research.benchmarks.challenge_actors import (
    Actor,
    Person,
    Steered,
    Try,
    best_use_of,
    looped_clip,
    picture_of,
    play,
)
from research.benchmarks.challenge_frames import Clip, Head, Reader
from research.benchmarks.challenge_links import Link, play_over
from research.benchmarks.challenge_prints import BENDS

KINDS: tuple[Kind, ...] = get_args(Kind)
MAIN_BENDS, MAIN_PRINTS, OTHER_PRINTS = ("flat", "curved", "folded"), 100, 50
INTEL_RATE = 12.5
BEST_SIDES = (LEFT, RIGHT, RIGHT, LEFT)
LINKS = {
    "at 400 ms each way": Link(0.4),
    "at 1 s each way": Link(1.0),
    "waiting for each reply at 400 ms each way": Link(0.4, waits=True),
    "waiting for each reply at 1 s each way": Link(1.0, waits=True),
}
PRETENDED = Link(0, claims=2.8)  # About the slowest that still gets a prompt.
Subject = TypeVar("Subject")


def three_photos(head: Head, rng: Random) -> Actor:
    degrees = rng.choice([30, 45])
    return Steered([picture_of(head, n * degrees) for n in (-1, 0, 1)], 1, 0.1)


class Bench:
    def __init__(self, reader: Reader, tries: int) -> None:
        self.reader, self.tries = reader, tries

    def live(
        self,
        name: str,
        heads: dict[str, Head],
        clean: dict[str, Head],
        delay: float,
        link: Link | None = None,
    ) -> None:
        for kind in KINDS:
            rng, seconds, failures = Random(0), [], Counter[str]()
            for index in range(self.tries):
                who = [*heads][index % len(heads)]
                end, kept = self._play(Person(heads[who], rng, delay), kind, rng, None, link)
                reference = clean[who[:2] + {"1": "2", "2": "1"}[who[2]]][0, 0]
                if not end.prompted:
                    failures[f"no try counted, {end.hint}"] += 1
                elif end.outcome != "live":
                    failures[str(end.outcome)] += 1
                elif reference and self.reader.admits(kept, reference):
                    seconds.append(end.time)
                else:
                    failures["no_match"] += 1
            median, slow = np.quantile(seconds or [np.nan], [0.5, 0.9])
            print(
                f"{name}, {kind}: {len(seconds)} of {self.tries} pass, median {median:.1f} s"
                f" (nine in ten within {slow:.1f} s). Failures: {dict(failures)}"
            )

    def _play(
        self, actor: Actor, kind: Kind, rng: Random, rate: float | None, link: Link | None
    ) -> Try:
        if link:
            return play_over(link, self.reader, actor, kind, rng)
        return play(self.reader, actor, kind, rng, rate)

    def slow_links(self, heads: dict[str, Head]) -> None:
        for name, link in LINKS.items():
            self.live(f"Live people, {name}", heads, heads, 0.5, link)
            self.live(f"Slow people, {name}", heads, heads, 1.0, link)
        every = [*heads.values()]
        # The second pause outlasts a held-back prompt, unless that has grown with the allowance.
        for pause in (1.2, 5.5):
            name = f"The best recording, pausing {pause} s, which pretends to have a slow link"
            recordings = [actors.made_recording(each, BEST_SIDES, pause, 7) for each in every]
            self.count(name, recordings, lambda actor, _: actor, times=5, link=PRETENDED)
        self.count("Three photos, on that pretended link", every, three_photos, link=PRETENDED)

    def count(
        self,
        name: str,
        subjects: Sequence[Subject],
        act: Callable[[Subject, Random], Actor],
        rate: float | None = None,
        times: int = 1,
        link: Link | None = None,
    ) -> None:
        results, tries = [], self.tries * times
        for kind in KINDS:
            rng = Random(0)
            made = (act(subjects[index % len(subjects)], rng) for index in range(tries))
            ends = [self._play(each, kind, rng, rate, link).end.outcome for each in made]
            results.append(f"{kind} {ends.count('live')} of {tries}")
        print(f"{name} ({len(subjects)} different): " + ", ".join(results))

    def prints(self, name: str, clips: Sequence[Clip]) -> None:
        steered = partial(best_use_of, self.reader)
        self.count(name, clips, steered)
        self.count("  On a pretended slow link", clips, steered, link=PRETENDED)
        poses = [[self.reader.pose(each) for each in clip if each] for clip in clips]
        ranges = np.array([np.ptp(each, axis=0) for each in poses if each])
        turns, pitches = np.quantile(ranges, [0.5, 0.95, 1], axis=0).T
        print(f"  Range (median, 95%, most) of turn {turns.round(2)}, of pitch {pitches.round()}")

    def poses(self, heads: Sequence[Head]) -> None:
        def read(tilt: int, degrees: int) -> list[tuple[float, float]]:
            found = (head[tilt, degrees] for head in heads)
            return [self.reader.pose(each) if each else (np.nan, np.nan) for each in found]

        def show(values: np.ndarray) -> np.ndarray:
            return np.nanquantile(values, [0, 0.5, 1]).round(2)

        for degrees in (15, 30, 45, 60):
            away = [side * np.subtract(read(0, side * degrees), read(0, 0)) for side in (1, -1)]
            print(
                f"Turn at {degrees} degrees (least, median, most): {show(np.array(away)[..., 0])}"
            )
        for tilt in (-60, -30, 0, 30, 60):
            print(f"Pitch at a tilt of {tilt} degrees: {show(np.array(read(tilt, 0))[:, 1])}")

    def photos_and_videos(self, heads: dict[str, Head]) -> None:
        def stand_in(pair: tuple[Head, Head], rng: Random) -> Actor:
            own, owners = pair
            shown = [picture_of(own if n else owners, 15 * n) for n in range(-3, 4)]
            return Steered(shown, 3, 0.5)

        every = [*heads.values()]
        pairs = [(heads[a], heads[b]) for a, b in product(heads, repeat=2) if a[:2] != b[:2]]
        self.count("One saved photo", every, lambda head, _: Steered([head[0, 0]], 0, 1))
        self.count("Three photos, shown as asked", every, three_photos)
        self.count("The same at two frames a second", every, three_photos, rate=2)
        self.count("Own head turning, and the owner's photo at rest", pairs, stand_in)
        self.count("A looped video that looks both ways", every, actors.sweeping_video)
        self.count(
            "The best recording",
            every,
            lambda head, _: actors.made_recording(head, BEST_SIDES),
            rate=10,
            times=10,
        )

    def real_motion(self, clips: dict[str, Clip]) -> None:
        for name, clip in clips.items():
            turns = [self.reader.pose(each).turn for each in clip if each]
            print(f"{name}: {len(turns)} faces in {len(clip)} frames,", end=" ")
            print(f"turns from {min(turns):.2f} to {max(turns):.2f},", end=" ")
            print(f"median step {np.median(np.abs(np.diff(turns))):.3f}")
            if np.ptp(turns) > 2 * REACH:
                self.count("  Looped", [clip], lambda each, rng: looped_clip(each, INTEL_RATE, rng))
                self.count(
                    "  Steered", [clip], lambda each, rng: best_use_of(self.reader, each, rng)
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pointing", type=Path, required=True, help="Pointing'04")
    parser.add_argument("--people", nargs="*", help="only these of its people, such as 05 06")
    parser.add_argument("--lfw", type=Path, help="its test people are printed and bent")
    parser.add_argument("--nuaa", type=Path, help="NUAA's ImposterRaw")
    parser.add_argument("--intel", type=Path, help="the previews of Intel's sample videos")
    parser.add_argument("--cache", type=Path, help="keeps what the bundle reads in each picture")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    parser.add_argument("--tries", type=int, default=200)
    arguments = parser.parse_args()
    reader = Reader(Bundle.load(arguments.model), arguments.cache)
    bench = Bench(reader, arguments.tries)

    def heads(name: str, poor: bool) -> dict[str, Head]:
        found = reader.cached(name, frames.pointing_heads, arguments.pointing, poor)
        return {
            who: each for who, each in found.items() if who[:2] in (arguments.people or who[:2])
        }

    clean = heads("pointing", False)
    bench.poses([*clean.values()])
    bench.live("Live people", clean, clean, delay=0.5)
    bench.live("Slow people", clean, clean, delay=1.0)
    bench.live("Live people at a poor webcam", heads("pointing-poor", True), clean, delay=0.5)
    bench.slow_links(clean)
    bench.photos_and_videos(clean)
    if arguments.intel:
        bench.real_motion(reader.cached("intel", frames.intel_clips, arguments.intel))
    if arguments.nuaa:
        runs = reader.cached("nuaa", frames.nuaa_runs, arguments.nuaa)
        bench.prints("NUAA's real prints", [*runs.values()])
    if arguments.lfw:
        people = Lfw(arguments.lfw).test_people()
        photos = [*dict(zip(people.people, people.paths, strict=True)).values()]
        for bend in BENDS:
            chosen = photos[: MAIN_PRINTS if bend in MAIN_BENDS else OTHER_PRINTS]
            bench.prints(f"A print, {bend}", reader.cached(bend, frames.drawn_prints, chosen, bend))


if __name__ == "__main__":
    main()
