"""The service under ten times its capacity, and its memory over many good and bad requests."""

import argparse
import itertools
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from gaussianface.training.data.lfw import Lfw
from research.benchmarks.service import Request, Running, running, upload

WORKERS, QUEUE_PER_WORKER, OVERLOAD, FLOOD_SECONDS, WARM_UP = 2, 8, 10, 20, 1000


def percentiles(seconds: Sequence[float]) -> str:
    middle, worst = 1000 * np.percentile(seconds, [50, 99])
    return f"{len(seconds)} replies, median {middle:.0f} ms, 99th percentile {worst:.0f} ms"


def flood(service: Running, requests: Sequence[Request], per_second: float) -> None:
    """Send at a fixed rate without waiting for replies, and print reply times and memory."""
    times: dict[str, list[float]] = defaultdict(list)
    memory, done = [], threading.Event()

    def send(request: Request) -> None:
        with service.connect() as connection:
            reply = connection.send(request)
        times["busy" if reply.status == 503 else "answered"].append(reply.seconds)

    def watch() -> None:
        with service.connect() as connection:
            while not done.wait(0.1):
                times["/healthz"].append(connection.send(Request("/healthz")).seconds)
                memory.append(sum(service.megabytes()))

    with ThreadPoolExecutor(400) as pool:
        sent, started = [pool.submit(watch)], time.perf_counter()
        for number in range(count := round(per_second * FLOOD_SECONDS)):
            time.sleep(max(0, started + number / per_second - time.perf_counter()))
            sent.append(pool.submit(send, requests[number % len(requests)]))
        for future in sent[1:]:
            future.result()
        done.set()
    print(f"Offered {count / (time.perf_counter() - started):.0f} requests a second")
    for name, each in sorted(times.items()):
        print(f"  {name}: {percentiles(each)}")
    print(f"  memory: {memory[len(memory) // 10]:.0f} MB after a tenth, {max(memory):.0f} at most")


def send_without_overload(
    service: Running, requests: Sequence[Request], count: int
) -> Counter[int]:
    """Send `count` requests from clients that wait for each reply, and count the statuses."""

    def client(first: int) -> list[int]:
        mine = itertools.islice(itertools.cycle(requests), first, count, 2 * WORKERS)
        with service.connect() as connection:
            return [connection.send(request).status for request in mine]

    with ThreadPoolExecutor(2 * WORKERS) as pool:
        return Counter(itertools.chain(*pool.map(client, range(2 * WORKERS))))


def mixed(a: bytes, b: bytes) -> list[Request]:
    """Three good requests and four bad ones, made from a pair of photos."""
    pair = partial(upload, image_a=a, image_b=b)
    return [
        pair("/v1/verify"),
        upload("/v1/detect", image=a),
        upload("/v1/align", image=b),
        pair("/v1/verify", image_b=b[: len(b) // 2]),
        pair("/v1/verify?fmr=1e-12"),
        upload("/v1/detect", image=b"%PDF" + a),
        Request("/v1/verify", b'{"image_a": "!', [("Content-Type", "application/json")]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--requests", type=int, default=20_000)
    arguments = parser.parse_args()
    pairs = [(a.read_bytes(), b.read_bytes()) for a, b, _ in Lfw(arguments.data).test_pairs()]
    good = [upload("/v1/verify", image_a=a, image_b=b) for a, b in pairs]
    mixture = [request for pair in pairs for request in mixed(*pair)]

    with running(workers=WORKERS, queue_per_worker=QUEUE_PER_WORKER) as service:
        send_without_overload(service, mixture, WARM_UP)
        before = sum(service.megabytes())
        statuses = send_without_overload(service, mixture, arguments.requests)
        after = sum(service.megabytes())
        print(
            f"Statuses {dict(statuses)}: memory went from {before:.0f} to {after:.0f} MB, "
            f"{after / before - 1:+.1%}"
        )
        started = time.perf_counter()
        capacity = send_without_overload(service, good, len(good)).total() / (
            time.perf_counter() - started
        )
        print(f"Capacity: {capacity:.0f} pairs a second")
        flood(service, good, OVERLOAD * capacity)


if __name__ == "__main__":
    main()
