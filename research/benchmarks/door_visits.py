"""Who gets through a door with the default settings: visitors, videos, prints and a queue.

The door's code and the service are real, and the scenes are composed. It borrows the tests'
server and clock, so run it with PYTHONPATH=tests/support.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from clocks import clock  # type: ignore[import-not-found]
from gaussianface.client import Client, ServiceError
from gaussianface.door.events import Event
from gaussianface.door.scene.check import why_hidden
from research.benchmarks import door_scenes as scenes
from research.benchmarks.door_cast import (
    ATTACKS,
    LIVE,
    Actor,
    Cast,
    add_options,
    place_at_the_door,
    staged,
)
from research.benchmarks.door_figures import HEADWEAR, Picture
from research.benchmarks.door_stage import Stage
from servers import serving

GROUPS, QUEUE, STEP_SECONDS = 7, 10, 1.0


class Try(NamedTuple):
    row: str
    group: str
    event: Event
    seconds: float


def enrolled(client: Client, actors: Iterator[Actor], each_group: int) -> list[Actor]:
    """The first of each group whom the service agrees to enrol."""
    groups: dict[str, list[Actor]] = defaultdict(list)
    for actor in actors:
        if len(groups[actor.group]) < each_group:
            photo = cv2.imencode(".jpg", np.asarray(cv2.imread(actor.reference)))[1].tobytes()
            try:
                client.enrol(actor.name, photo)
            except ServiceError:
                continue
            groups[actor.group].append(actor)
        if sum(map(len, groups.values())) == GROUPS * each_group:
            break
    return [each for some in itertools.zip_longest(*groups.values()) for each in some if each]


def play(
    client: Client, cast: Cast, people: list[Actor], row: str, number: int, can_prompt: bool
) -> Try:
    """The badge is read half a second after the person comes into view."""
    rng = np.random.default_rng([number, *row.encode()])
    actor = people[number % len(people)]
    others = [people[each].figure for each in rng.choice(len(people), 3)]
    room, elsewhere = (cast.rooms[each] for each in rng.choice(len(cast.rooms), 2, replace=False))
    stage = Stage(
        client, clock.advance, lambda _: room, -6, rng.uniform(6, 10), can_prompt=can_prompt
    )
    sweep = scenes.looking_both_ways(rng)

    def turning(now: float) -> float:
        """A live person looks both ways, until they are asked a second time to face the camera."""
        prompts = [code for _, kind, code in stage.told if kind == "prompt"]
        asked = row not in ATTACKS and can_prompt and "face_camera" in prompts[4:]
        return stage.obeying(now) if asked else sweep(now - 0.5)

    stage.scene = staged(row, actor.figure, others, room, elsewhere, turning, rng)
    while not stage.doorway.room.known and stage.now < -1.2:
        stage.watch(until=stage.now + 0.2)
    stage.now = 0.5
    client.unlock(actor.name)
    return Try(row, actor.group, stage.visit(actor.name), stage.now - 0.5)


def report(name: str, tries: list[Try]) -> None:
    opens = [each.seconds for each in tries if each.event.open]
    causes = ("room_unknown", "room_hidden", "screen_outline", "poster", "prompted")
    reasons = Counter(each.event.reason for each in tries if not each.event.open)
    reasons.update(code for each in tries for code in each.event.warnings if code in causes)
    median = f", in a median of {statistics.median(opens):.1f} s" if opens else ""
    print(f"{name}: {len(opens)} of {len(tries)} open{median}. {dict(reasons)}", flush=True)


def queue(client: Client, room: Picture, people: list[Actor], rng: np.random.Generator) -> None:
    """Each steps up from behind as the one before walks out, a second after their event."""
    stage = Stage(client, clock.advance, lambda _: room, badge=False)
    place, sweep = place_at_the_door(rng), scenes.looking_both_ways(rng)
    behind = scenes.Place(place.x + 3 * place.unit, place.y, 0.55 * place.unit)
    served, since = 0, 0.0

    def scene(now: float) -> Picture:
        share = min(1, (now - since) / STEP_SECONDS)
        picture = room
        if now < 0:
            return picture
        if served + 1 < len(people) and share == 1:
            picture = scenes.pasted(picture, people[served + 1].figure(0), behind.swaying(now))
        if served < len(people):
            here = scenes.Place(*(np.array(behind) * (1 - share) + np.array(place) * share))
            figure = people[served].figure(sweep(now - since - STEP_SECONDS))
            picture = scenes.pasted(picture, figure, here.swaying(now))
        if served and share < 1:
            leaving = place._replace(x=place.x - 12 * place.unit * share)
            picture = scenes.pasted(picture, people[served - 1].figure(-40 * share), leaving)
        return picture

    stage.scene, events, last = scenes.filmed(scene, rng), list[Event](), 0.0
    while stage.now < min(90, since + 6):  # For so long, nobody has started a visit.
        if new := stage.watch(until=stage.now + 0.01 + stage.doorway.pause):
            events += new
            last = stage.now
            served, since = min(served + 1, len(people)), stage.now
    right = sum(
        event.open and event.subject_id == each.name
        for event, each in zip(events, people, strict=False)
    )
    refused = [event.reason for event in events if not event.open]
    print(
        f"queue: {len(events)} events, {right} opens in order, in {last:.0f} s. {refused}",
        flush=True,
    )


def cost(client: Client, cast: Cast, people: list[Actor]) -> None:
    """Processor time for the scene check of one frame."""
    for size in ((768, 432), (1920, 1080), (3840, 2160)):
        seconds = []
        for number, row in enumerate((*LIVE, "tablet") * 2):
            rng, room = np.random.default_rng(number), cast.rooms[number % len(cast.rooms)]
            figures = [each.figure for each in people[number : number + 4]]
            scene = staged(row, figures[0], figures[1:], room, room, lambda _: 0, rng)
            stage = Stage(client, clock.advance, lambda now: cv2.resize(scene(now), size))  # noqa: B023
            stage.watch(until=-2)
            stage.now = 1
            for _ in range(3):
                frame = stage.next_frame()
                stage.doorway.look(frame)
                for person in stage.doorway.people.in_view[:1]:
                    began = time.thread_time()
                    why_hidden(stage.doorway.room, replace(frame), person.head)
                    seconds.append(time.thread_time() - began)
        median, most = 1000 * np.quantile(seconds, [0.5, 0.95])
        print(f"{size}: median {median:.1f} ms, 95th percentile {most:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=[*LIVE, *HEADWEAR, *ATTACKS, "queue", "cost"])
    add_options(parser)
    parser.add_argument("--each-group", type=int, default=10)
    parser.add_argument("--tries", type=int, default=50, help="For each row.")
    parser.add_argument("--can-prompt", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    cast = Cast(arguments.half, arguments.intel, arguments.cut_outs, arguments.labels)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder)) as server,
        Client(server.url, timeout=60) as client,
    ):
        clock.slow_down()
        photographed = enrolled(client, cast.photographed(), arguments.each_group)
        recorded = enrolled(client, iter(cast.recorded()), 4)
        people = [*photographed]
        for number in range(len(photographed) // 7):  # One try in eight is a recorded head's.
            people.insert(8 * number, recorded[number % len(recorded)])
        rows = [row for row in arguments.rows if row not in ("queue", "cost")]
        tries: list[Try] = []
        with suppress(KeyboardInterrupt):  # Ctrl-C reports the tries so far.
            for number, row in enumerate(rows * arguments.tries):
                tries.append(play(client, cast, people, row, number, arguments.can_prompt))
        for row in rows:
            report(row, [each for each in tries if each.row == row])
        if live := [each for each in tries if each.row not in ATTACKS]:
            for group in sorted({each.group for each in live}):
                report(group, [each for each in live if each.group == group])
            report("all live people", live)
        for number, room in enumerate(cast.rooms if "queue" in arguments.rows else []):
            some = (photographed * 5)[number * QUEUE :][:QUEUE]
            queue(client, room, some, np.random.default_rng(number))
        if "cost" in arguments.rows:
            cost(client, cast, people)


if __name__ == "__main__":
    main()
