"""Play a scene to the door's own code, on a simulated clock that the service shares."""

import math
from collections.abc import Callable

from gaussianface.client import Client
from gaussianface.door.camera.camera import corrected
from gaussianface.door.camera.frames import Frame
from gaussianface.door.doorway import Doorway
from gaussianface.door.events import Advice, Event
from gaussianface.door.people import Person
from gaussianface.door.settings import DoorSettings
from gaussianface.door.tries import Tries
from gaussianface.door.visit import Visit
from research.benchmarks.door_scenes import Scene

SIDES = {"turn_left": 1, "turn_right": -1}


class Stage:
    """One door. `advance` moves the service's clock, and the door's starts at `now`."""

    def __init__(
        self,
        client: Client,
        advance: Callable[[float], None],
        scene: Scene,
        now: float = -5,
        fps: float = 8,
        **settings: object,
    ) -> None:
        self.client, self.scene, self.now, self._advance, self._fps = (
            client,
            scene,
            now,
            advance,
            fps,
        )
        self.settings = DoorSettings.model_validate({"camera": 0, **settings})
        self.doorway = Doorway(client.detect, self.settings)
        self.told: list[tuple[float, Advice, str]] = []
        self.last_visit: Visit | None = None
        self._degrees, self._turned_at = 0.0, now

    def next_frame(self, *, after: float = -math.inf, since: float | None = None) -> Frame:
        seconds = max(1 / self._fps, after - self.now)
        self._advance(seconds)
        self.now += seconds
        return Frame(corrected(self.scene(self.now), self.settings), self.now)

    def watch(self, until: float) -> list[Event]:
        """Run the door until then. Without badges, it starts visits by itself."""
        events = []
        while self.now < until:
            frame = self.next_frame(after=min(until, self.now + self.doorway.pause))
            if person := self.doorway.watch(frame):
                events.append(self.visit(None, person))
        return events

    def visit(self, badge: str | None, person: Person | None = None) -> Event:
        tries = Tries(self.client, badge, self.settings.rate(None))
        visit = Visit(self.settings, tries, self, self.doorway, self._tell, lambda: False, person)
        self.last_visit = visit
        event = visit.run("stage", self.now)
        tries.cancel()
        if person and visit.person:
            visit.person.served = True
        return event

    def obeying(self, now: float) -> float:
        """The turn of a head that does as prompted, half a second later, at 90 degrees a second."""
        heard = [code for time, kind, code in self.told if kind == "prompt" and time < now - 0.5]
        goal = 38 * SIDES.get(heard[-1] if heard else "", 0)
        step, self._turned_at = 90 * abs(now - self._turned_at), now
        self._degrees += max(-step, min(goal - self._degrees, step))
        return self._degrees

    def _tell(self, kind: Advice, code: str) -> None:
        self.told.append((self.now, kind, code))
