"""How often single frames pass the scene check. It is quick, so it takes many more people.

A visit forgives a few frames that fail, and is not opened by a few that pass.
"""

import argparse
import itertools
from collections import Counter

import cv2
import numpy as np

from gaussianface.door.camera.frames import Frame
from gaussianface.door.doorway import Doorway
from gaussianface.door.scene.check import why_hidden
from gaussianface.door.settings import DoorSettings
from research.benchmarks.door_cast import ATTACKS, LIVE, Cast, add_options, staged
from research.benchmarks.door_figures import HEADWEAR
from research.benchmarks.door_scenes import filmed, looking_both_ways

ROWS = (*LIVE, *HEADWEAR, *(row for row in ATTACKS if row != "own head first"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--frames", type=int, default=50, help="For each row.")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    cast = Cast(arguments.half, arguments.intel, arguments.cut_outs, arguments.labels)
    people, rng = [*cast.photographed(), *cast.recorded()], np.random.default_rng(0)
    doorways = [
        Doorway(cast.verifier.detect, DoorSettings.model_validate({"camera": 0}))
        for _ in cast.rooms
    ]
    for doorway, room in zip(doorways, cast.rooms, strict=True):
        empty = filmed(lambda _: room, rng)  # noqa: B023
        for now in range(-12, 0):
            doorway.watch(Frame(empty(now), now))
    counts: Counter[tuple[str, bool]] = Counter()
    for number, (row, actor) in enumerate(zip(ROWS * arguments.frames, itertools.cycle(people))):
        here, there = rng.choice(len(cast.rooms), 2, replace=False)
        others = [people[each].figure for each in rng.choice(len(people), 3)]
        scene = staged(
            row,
            actor.figure,
            others,
            cast.rooms[here],
            cast.rooms[there],
            looking_both_ways(rng),
            rng,
        )
        doorway, frame = doorways[here], Frame(scene(rng.uniform(1, 3)), 100 * number)
        doorway.look(frame)
        for person in doorway.people.in_view[:1]:
            clear = not why_hidden(doorway.room, frame, person.head)
            counts.update(
                (name, clear) for name in ([row] if row in ATTACKS else [row, actor.group])
            )
    print(f"{len(people)} people. Frames in which no face was found are left out.")
    for name in dict.fromkeys([*ROWS, *sorted(name for name, _ in counts)]):
        print(f"{name}: {counts[name, True]} of {counts[name, True] + counts[name, False]} pass")


if __name__ == "__main__":
    main()
