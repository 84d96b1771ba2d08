"""`gaussianface door` on loopback, with Mosquitto and with MediaMTX serving H.264.

It borrows the tests' cameras, so run it with PYTHONPATH=tests/support.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import numpy as np
import psutil
from PIL import Image

from cameras import PASSWORD, mediamtx, write_clip
from doors import running_doors, write_settings
from gaussianface.door.camera.capture import Capture, set_up_opencv
from gaussianface.door.camera.frames import Frame
from gaussianface.door.doorway import Doorway
from gaussianface.door.settings import DoorSettings
from servers import eventually, serving
from sites import site_with

STREAMS, FPS, CLIP_SECONDS = 4, 15, 2
DECODE_ALONE = """
import sys, threading, cv2
from gaussianface.door.camera.capture import set_up_opencv
def decode():
    while True:
        capture = cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        while capture.grab(): pass
set_up_opencv()
for _ in range(int(sys.argv[2])): threading.Thread(target=decode).start()
"""


def processor_seconds(pids: list[int], seconds: float) -> list[float]:
    """What each process and its children use a second, over the same period."""

    def used() -> list[float]:
        families = [(each := psutil.Process(pid), *each.children()) for pid in pids]
        return [sum(sum(each.cpu_times()[:2]) for each in family) for family in families]

    before = used()
    time.sleep(seconds)
    return [(end - start) / seconds for start, end in zip(before, used(), strict=True)]


def doorway(file: Path, moving: bool) -> Path:
    """A textured 1080p scene without a face, with a sensor's noise and perhaps a moving shape."""
    rng = np.random.default_rng(0)
    texture = Image.fromarray(rng.integers(40, 200, (54, 96, 3), dtype=np.uint8))
    frames, scene = [], np.asarray(texture.resize((1920, 1080), Image.Resampling.BICUBIC))
    for number in range(FPS * CLIP_SECONDS):
        frames.append(pixels := scene + rng.integers(0, 6, (1080, 1920, 1), dtype=np.uint8))
        if moving:
            pixels[400:700, 50 * number : 50 * number + 300] = 20
    options = {"preset": "veryfast", "tune": "zerolatency", "b": "4M", "g": str(len(frames))}
    return Path(write_clip(file, frames, FPS, options))


def broadcast(clip: Path, url: str, stop: threading.Event) -> None:
    with (
        av.open(clip) as source,
        av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as target,
    ):
        stream, began = target.add_stream_from_template(source.streams.video[0]), time.monotonic()
        packets = [bytes(packet) for packet in source.demux() if packet.size]
        target.start_encoding()
        for number, content in enumerate(itertools.cycle(packets)):
            if stop.wait(began + number / FPS - time.monotonic()):
                return
            packet = av.Packet(content)
            packet.stream, packet.pts, packet.dts = stream, *(90000 * number // FPS,) * 2
            packet.is_keyframe = number % len(packets) == 0
            target.mux(packet)


def idle(folder: Path, seconds: float) -> None:
    """Processor time for four empty 1080p streams, beside a process that only decodes them."""
    with serving(folder / "service") as service, mediamtx(folder / "camera") as server:
        clips = {moving: doorway(folder / f"{moving}.mp4", moving) for moving in (False, True)}
        for number, (badge, moving) in enumerate([(True, False), (False, False), (False, True)]):
            url, stop = f"rtsp://127.0.0.1:{server.port}/{number}", threading.Event()
            (camera := threading.Thread(target=broadcast, args=(clips[moving], url, stop))).start()
            url = url.replace("//", f"//viewer:{PASSWORD.replace('#', '%23')}@")
            doors = {f"door{each}": {"camera": url, "badge": badge} for each in range(STREAMS)}
            with (
                running_doors(write_settings(folder, doors, service=service.url)) as running,
                subprocess.Popen([sys.executable, "-c", DECODE_ALONE, url, str(STREAMS)]) as alone,
            ):
                eventually(lambda: running.log.read_text().count("Status: online") >= STREAMS)
                time.sleep(8)
                pids = [alone.pid, running.process.pid, service.process.pid]
                decoding, door, served = processor_seconds(pids, seconds)
                alone.kill()
                after_start = running.log.read_text().split("Status: online", STREAMS)[-1]
            stop.set()
            camera.join()
            if "camera_down" in after_start or "too slow" in server.log.read_text():
                sys.exit("The streams fell behind. This machine is too busy to measure them.")
            print(
                f"badge={badge}, moving={moving}: decoding {decoding:.3f} cores, the door "
                f"{door:.3f} ({door / decoding:.2f} times), the service {served:.3f}",
                flush=True,
            )


def idle_work(folder: Path, seconds: float) -> None:
    """As `idle`, for a busy machine: the door's looks alone, on a simulated clock."""
    set_up_opencv()
    for moving, badges in ((False, (True, False)), (True, (False,))):
        capture, pictures = Capture(doorway(folder / "clip.mp4", moving)), []
        decoding = converting = 0.0
        while (began := time.thread_time()) and capture.grab():
            decoding += (decoded := time.thread_time()) - began
            pictures.append(np.asarray(capture.pixels()))
            converting += time.thread_time() - decoded
        for badge in badges:
            settings = DoorSettings.model_validate({"camera": 0, "badge": badge})
            door, now, work = Doorway(lambda _: [], settings), 0.0, 0.0
            while now < seconds:
                began = time.thread_time()
                door.watch(Frame(pictures[round(FPS * now) % len(pictures)], now))
                work += time.thread_time() - began + converting / len(pictures)
                now += door.pause
            ratio = 1 + work / (FPS * seconds * decoding / len(pictures))
            print(f"badge={badge}, moving={moving}: {ratio:.2f} times the decoding", flush=True)


def latency(folder: Path, seconds: float) -> None:
    """From the arrival of the frame that completes the challenge until the event is sent."""
    with site_with(folder, {"lobby": {}}) as site:
        site.arrive("lobby")
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            site.visit("lobby")
            time.sleep(5.5)  # Until the badge counts again.
        logged = {line.get("event_id"): line for line in site.doors.log_lines()}
        delays = [
            logged[event["id"]]["seconds_since_frame"]
            for event in site.lock.events("lobby")
            if event["open"]
        ]
    print(f"{len(delays)} opens: median {statistics.median(delays)} s, longest {max(delays)} s")


def recovery(folder: Path, _: float) -> None:
    """Kill each part during a visit, start it again, and time the door's return."""
    with site_with(folder, {"lobby": {}}) as site:
        site.arrive("lobby")
        for name, daemon in site.daemons.items():
            before = site.start_visit("lobby")
            daemon.kill()
            time.sleep(8)
            site.lock.forget("lobby", "prompt", *["status"] * (name == "broker"))
            daemon.start()
            listening = time.monotonic()
            site.wait_for("lobby")
            online, late = time.monotonic(), site.lock.events("lobby")[before:]
            opened = site.visit("lobby")["open"]
            print(
                f"{name}: online after {online - listening:.1f} s, next visit open={opened} after "
                f"{time.monotonic() - listening:.1f} s. Meanwhile: {[e['reason'] for e in late]}",
                flush=True,
            )
            time.sleep(5.5)


def memory(folder: Path, seconds: float) -> None:
    """The command's resident memory. In each round somebody lingers for a minute, and leaves."""
    with site_with(folder, {"lobby": {}, "hall": {"badge": False}}, fps=5) as site:
        process, began = psutil.Process(site.doors.process.pid), time.monotonic()
        while time.monotonic() < began + seconds:
            before = len(site.lock.events("hall"))
            site.arrive("lobby")
            with_badge = site.visit("lobby")["reason"]
            site.leave("lobby")
            site.arrive("hall")
            time.sleep(60)
            site.leave("hall")
            time.sleep(30)
            reasons = [event["reason"] for event in site.lock.events("hall")[before:]]
            print(
                f"{(time.monotonic() - began) / 60:.0f} min: {process.memory_info().rss / 1e6:.1f} "
                f"MB, {process.num_threads()} threads, {process.num_fds()} files. Badge: "
                f"{with_badge}. Lingerer: {reasons}",
                flush=True,
            )


def main() -> None:
    measures: dict[str, Callable[[Path, float], Any]] = {
        each.__name__: each for each in (idle, idle_work, latency, recovery, memory)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[arguments.measure](Path(folder), arguments.seconds)


if __name__ == "__main__":
    main()
