"""A whole site on loopback: the service, Mosquitto, MediaMTX, and `gaussianface door`."""

import itertools
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from brokers import PASSWORDS, Daemon, Listener, listening, make_certificates, mosquitto
from calls import enrol, make_key, path_of, update
from cameras import FPS, PASSWORD, USER, filming, mediamtx
from doors import SLOW_MACHINE, RunningDoors, Visitor, nobody, running_doors, write_settings
from osdp_devices import Panel, Reader, bits_26, card, osdp_table
from photos import ONE, TWO
from servers import COMMAND, PATIENCE, Server, bearer, environment, eventually, free_port

BADGE, EVENT_SECRET = "badge-1042", "0123456789abcdef" * 2
CARD_NUMBERS = range(41001, 41009)  # The same person's. A card that has just been used must rest.


@dataclass
class Site:
    daemons: dict[str, Daemon]
    admin: Server
    key: str
    studios: dict
    lock: Listener
    reader: Listener
    doors: RunningDoors
    card_readers: dict[str, Reader]
    panels: dict[str, Panel]
    shown = None
    """The last card that was shown."""
    _numbers = itertools.cycle(CARD_NUMBERS)

    def show_badge(self, door):
        number = next(self._numbers)
        if door in self.card_readers:
            self.shown = card(bits_26(number))
            self.card_readers[door].send(self.shown)
        else:
            self.reader.badge(door, str(number))

    def wait_for(self, door, status="online"):
        eventually(lambda: self.lock.subscribed and self.lock.last(door, "status") == status)

    def arrive(self, door, photo=TWO, on_a_tablet=False):
        """The visitor sweeps while any turn is asked for, by the reader's lamp if there is one."""

        def wish():
            if reader := self.card_readers.get(door):
                return "sweep" if reader.lamp() == ("amber", True) else "rest"
            prompt = self.lock.last(door, "prompt") or ""
            return "sweep" if prompt.startswith("turn") else "rest"

        self.studios[door].scene = visitor = Visitor(wish, photo, on_a_tablet)
        return visitor

    def leave(self, door):
        self.studios[door].scene = nobody

    def start_visit(self, door):
        """Read the badge until the door takes it. Returns how many events came before."""
        self.admin.delete(f"{path_of(BADGE)}/lock")
        self.wait_for(door)
        eventually(lambda: not self.lock.last(door, "prompt"))
        before, deadline = len(self.lock.events(door)), time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            self.show_badge(door)
            for _ in range(120):
                if self.lock.last(door, "prompt") or self.lock.events(door)[before:]:
                    return before
                time.sleep(0.05)
        raise AssertionError("The door never took the badge.")

    def visit(self, door, retry=SLOW_MACHINE):
        """The first event whose reason is not in `retry`, of up to ten."""
        for _ in range(10):
            before = self.start_visit(door)
            event = eventually(lambda start=before: self.lock.events(door)[start:])[0]
            if event["reason"] not in retry:
                break
        return event


@contextmanager
def site_with(folder, doors, fps=FPS):
    """`doors` holds each door's own settings. The person in the samples has `BADGE`.

    The doors reach the broker over TLS, and the first door reaches its camera so too.
    A door with `"osdp": True` sits between a reader and a panel.
    """
    port, tls_port, certificates = free_port(), free_port(), make_certificates(folder)
    tls = [
        f"listener {tls_port} 127.0.0.1",
        f"certfile {folder}/broker.crt",
        f"keyfile {folder}/broker.key",
    ]
    (folder / "service").mkdir()
    variables = environment(port=port, workers=1, data_dir=folder / "data", api_keys="chief")
    daemons = {
        "broker": mosquitto(folder / "broker", *tls),
        "camera": mediamtx(folder / "camera", certificates),
        "service": Daemon([*COMMAND, "serve"], port, folder / "service", env=variables),
    }
    with ExitStack() as stack:
        enter, service = stack.enter_context, daemons["service"]
        for daemon in daemons.values():
            enter(daemon)
        admin = enter(Server(port, service.process, service.log))
        admin.headers.update(bearer("chief"))
        eventually(admin.ready)
        enrol(admin, BADGE, ONE).raise_for_status()
        update(admin, BADGE, badges=[BADGE, *map(str, CARD_NUMBERS)]).raise_for_status()
        key = make_key(admin, challenge_only=True).json()["key"]
        studios = {name: enter(filming(daemons["camera"], name, nobody, fps)) for name in doors}
        common = {"camera_password": PASSWORD, "key": key, "event_secret": EVENT_SECRET}
        doors = {name: common | {"camera": studios[name].url} | own for name, own in doors.items()}
        readers = {name: enter(Reader()) for name in doors if doors[name].get("osdp")}
        panels = {name: enter(Panel()) for name in readers}
        for name in readers:
            doors[name]["osdp"] = osdp_table(readers[name], panels[name])
        first, authority = next(iter(doors)), str(certificates / "ca.crt")
        address = f"rtsps://{USER}@localhost:{daemons['camera'].tls_port}/{first}"
        doors[first] |= {"camera": address, "camera_ca": authority}
        file = write_settings(
            folder / "door",
            doors,
            service=admin.url,
            mqtt=f"mqtts://door@localhost:{tls_port}",
            mqtt_ca=authority,
            mqtt_password=PASSWORDS["door"],
        )
        lock, reader = (enter(listening(daemons["broker"], u)) for u in ("homeassistant", "reader"))
        running = enter(running_doors(file))
        eventually(lambda: running.have_seen_the_room(len(doors)))
        yield Site(daemons, admin, key, studios, lock, reader, running, readers, panels)
