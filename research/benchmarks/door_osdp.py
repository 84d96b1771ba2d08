"""The door between libosdp's own reader and panel, on loopback.

It borrows the tests' devices, so run it with PYTHONPATH=tests/support.
"""

import argparse
import itertools
import logging
import statistics
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import osdp
import psutil

from gaussianface.door.badges import Badges
from gaussianface.door.osdp import line
from gaussianface.door.osdp.bridge import Bridge
from gaussianface.door.osdp.settings import OsdpSettings
from osdp_devices import Panel, Reader, bits_26, card, osdp_table
from servers import eventually
from sites import site_with

CUT_SECONDS = 12  # Longer than libosdp's controller goes on trying.
# An hour at a busy door: 20 packets a second on each line, and a card and a cut every 12 seconds.
ROUNDS, PACKETS_A_ROUND = 300, 240


def latency(folder: Path, visits: int) -> None:
    """From when the frame that completes the challenge was taken, until the panel has the card."""
    with site_with(folder, {"lobby": {"osdp": True}}) as site:
        site.arrive("lobby")
        panel, door = site.panels["lobby"], psutil.Process(site.doors.process.pid)
        delays, megabytes = [], []
        for _ in range(visits):
            if (event := site.visit("lobby"))["open"]:
                (logged,) = eventually(
                    lambda e=event: [x for x in site.doors.log_lines() if e["id"] in x.values()]
                )
                ended = datetime.fromisoformat(logged["time"]).timestamp()
                arrived = panel.times[-1] + time.time() - time.monotonic()
                delays.append(arrived - (ended - logged["seconds_since_frame"]))
            megabytes.append(round(door.memory_info().rss / 1e6, 1))
    print(
        f"{len(delays)} of {visits} opened. Median {statistics.median(delays):.3f} s, longest "
        f"{max(delays):.3f} s, {sum(each <= 0.3 for each in delays)} within 0.3 s. MB: {megabytes}"
    )


def recovery(folder: Path, _: int) -> None:
    """Cut each part during a visit, and time the next card from the part's return."""
    with site_with(folder, {"lobby": {"osdp": True}}) as site:
        reader, panel = site.card_readers["lobby"], site.panels["lobby"]
        site.arrive("lobby")
        parts = {
            "reader": (reader.wire.cut, reader.wire.mend),
            "panel": (panel.wire.cut, panel.wire.mend),
            "camera": (site.daemons["camera"].kill, site.daemons["camera"].start),
            "service": (site.daemons["service"].kill, site.daemons["service"].start),
        }
        for name, (cut, mend) in parts.items():
            before = site.start_visit("lobby")
            cut()
            time.sleep(CUT_SECONDS)
            mend()
            returned, meanwhile = time.monotonic(), site.lock.events("lobby")[before:]
            site.wait_for("lobby")
            online, opened = time.monotonic(), site.visit("lobby")["open"]
            print(
                f"{name}: online after {online - returned:.1f} s, open={opened} after "
                f"{panel.times[-1] - returned:.1f} s. Meanwhile {[e['reason'] for e in meanwhile]}",
                flush=True,
            )


def memory(_folder: Path, _: int) -> None:
    """An hour's traffic on both lines, with the pauses between packets taken out."""
    logging.disable()
    line.REFRESH_SECONDS = line.REOPEN_SECONDS = 0.0002
    osdp.control_panel.REFRESH_INTERVAL = osdp.peripheral_device.REFRESH_INTERVAL = 0.0002
    badges, process = Badges("a"), psutil.Process()
    beeps = (osdp.commands.Buzzer(on_count=1 + n % 9, rep_count=1) for n in itertools.count())
    with Reader() as reader, Panel() as panel:
        bridge = Bridge("a", OsdpSettings(**osdp_table(reader, panel)), badges)
        bridge.start()
        with closing(bridge):
            for number in range(1, ROUNDS + 1):
                eventually(lambda: not bridge.fault)
                for count in range(PACKETS_A_ROUND):
                    panel.send(next(beeps))
                    while len(reader.commands) < count - 8:
                        time.sleep(0.001)
                reader.send(card(bits_26(number)))
                read = badges.take(5)
                assert read
                assert read.card
                assert bridge.pass_on(read.card, time.monotonic() + 3)
                badges.finish(0)
                reader.wire.unplug()
                eventually(lambda: bridge.fault)
                reader.forget()
                panel.forget()
                if number % (ROUNDS // 6) == 0:
                    print(
                        f"{60 * number // ROUNDS} min: {process.memory_info().rss / 1e6:.1f} MB, "
                        f"{process.num_threads()} threads, {process.num_fds()} files",
                        flush=True,
                    )


def main() -> None:
    measures = {each.__name__: each for each in (latency, recovery, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--visits", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[arguments.measure](Path(folder), arguments.visits)


if __name__ == "__main__":
    main()
