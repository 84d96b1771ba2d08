"""Speed beside the peers, large photos, start-up and memory. Needs Linux and two idle cores."""

import argparse
import io
import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image

from gaussianface.training.data.lfw import Lfw
from research.benchmarks.peers import Dlib, OpenCv
from research.benchmarks.service import Request, Running, on_cores, running, upload

Pair = tuple[bytes, bytes]
CLIENTS_PER_WORKER, PAIRS_PER_BATCH, DLIB_EVERY, REPEATS, WARM_UP = 2, 20, 20, 3, 80
EMPTY_FRAMES = 50


def verify(pair: Pair) -> Request:
    return upload("/v1/verify", image_a=pair[0], image_b=pair[1])


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def latency(pairs: Sequence[Pair], weights: Path, with_dlib: bool) -> None:
    """Print each system's time for a pair. They alternate, so that noise affects them alike."""
    names = ["GaussianFace over HTTP, one core", "The same with two workers", "OpenCV", "dlib"]
    times: dict[str, list[float]] = {name: [] for name in names}
    on_one, on_two, theirs, dlibs = times.values()
    with ExitStack() as stack:
        with on_cores(1):
            one = stack.enter_context(running(workers=1))
        with on_cores(2):
            two = stack.enter_context(running(workers=2))
        opencv, resnet = OpenCv(weights), Dlib(weights) if with_dlib else None
        opencv(*pairs[0])
        for start in range(0, len(pairs), PAIRS_PER_BATCH):
            batch = pairs[start : start + PAIRS_PER_BATCH]
            with on_cores(1), one.connect() as connection:
                on_one += [connection.send(verify(pair)).seconds for pair in batch]
                theirs += [seconds(partial(opencv, *pair)) for pair in batch]
                if resnet:
                    dlibs += [seconds(partial(resnet, *pair)) for pair in batch[::DLIB_EVERY]]
            with on_cores(2), two.connect() as connection:
                on_two += [connection.send(verify(pair)).seconds for pair in batch]
    for name, each in times.items():
        if not each:
            continue
        print(
            f"{name}: median {1000 * median(each):.1f} ms "
            f"({median(each) / median(theirs):.2f} of OpenCV's), "
            f"mean {1000 * mean(each):.1f} ms ({mean(each) / mean(theirs):.2f})"
        )


def our_throughput(pairs: Sequence[Pair], cores: int, workers: int) -> float:
    """Pairs a second over HTTP, with enough clients to keep every worker busy."""

    def client(service: Running, requests: list[Request]) -> None:
        with service.connect() as connection:
            while requests:
                assert connection.send(requests.pop()).status in (200, 422)

    clients = CLIENTS_PER_WORKER * workers
    with on_cores(cores), running(workers=workers) as service, ThreadPoolExecutor(clients) as pool:
        work = partial(pool.map, partial(client, service))
        warm_up, requests = list(map(verify, pairs[:WARM_UP])), list(map(verify, pairs))
        list(work([warm_up] * clients))
        return len(pairs) / seconds(lambda: list(work([requests] * clients)))


@cache
def _opencv(weights: Path) -> OpenCv:
    return OpenCv(weights)


def _by_opencv(weights: Path, pair: Pair) -> float:
    return _opencv(weights)(*pair)


def opencv_throughput(pairs: Sequence[Pair], weights: Path) -> float:
    """Pairs a second in two processes of one thread, OpenCV's quickest way to use two cores."""
    with on_cores(2), ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        work = partial(pool.map, partial(_by_opencv, weights), chunksize=5)
        list(work(pairs[:WARM_UP]))
        return len(pairs) / seconds(lambda: list(work(pairs)))


def throughput(pairs: Sequence[Pair], weights: Path) -> None:
    runs = {
        "one worker on one core": partial(our_throughput, pairs, 1, 1),
        "two workers on two cores": partial(our_throughput, pairs, 2, 2),
        "OpenCV on two cores": partial(opencv_throughput, pairs, weights),
    }
    rates = np.median([[run() for run in runs.values()] for _ in range(REPEATS)], axis=0)
    for name, rate in zip(runs, rates, strict=True):
        print(f"Throughput, {name}: {rate:.1f} pairs/s; two workers give {rates[1] / rate:.2f} x")


def enlarged(content: bytes, size: tuple[int, int], grain: float) -> bytes:
    """The photo as a JPEG of `size`. `grain` is sensor noise in grey levels; it slows decoding."""
    photo = Image.open(io.BytesIO(content)).resize((size[0], size[0]), Image.Resampling.BICUBIC)
    (canvas := Image.new("RGB", size, "grey")).paste(photo, (0, (size[1] - size[0]) // 2))
    noise = grain * np.random.default_rng(0).standard_normal((*size[::-1], 1), np.float32)
    pixels = np.clip(np.asarray(canvas) + noise, 0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def large_photos(pairs: Sequence[Pair]) -> None:
    """Print the time for a pair of 12-megapixel JPEGs on two workers, beside Pillow's."""

    def decode(pair: Pair) -> None:
        for content in pair:
            Image.open(io.BytesIO(content)).load()

    with on_cores(2), running(workers=2) as service, service.connect() as connection:
        for grain in (0, 3):
            ours, pillows, sizes = [], [], []
            for small in pairs:
                a, b = (enlarged(each, (3000, 4000), grain) for each in small)
                sizes += [len(a), len(b)]
                for _ in range(REPEATS):
                    ours.append(connection.send(verify((a, b))).seconds)
                    pillows.append(seconds(partial(decode, (a, b))))
            print(
                f"Two 12-megapixel JPEGs of {mean(sizes) / 1e6:.1f} MB: {1000 * median(ours):.0f} "
                f"ms, {median(ours) / median(pillows):.2f} of Pillow's time to decode them; "
                f"the worker's peak {peak_megabytes(service):.0f} MB"
            )


def empty_frames(pairs: Sequence[Pair], pictures: Path) -> None:
    """Print the time for a 1080p frame that shows nobody, in LFW pairs, and the worker's memory."""
    frames = []
    for path in sorted(pictures.glob("*.jpg"))[:EMPTY_FRAMES]:
        Image.open(path).resize((1920, 1080)).save(file := io.BytesIO(), "JPEG", quality=90)
        frames.append(upload("/v1/align", image=file.getvalue()))
    with on_cores(1), running(workers=1) as service, service.connect() as connection:
        pair = median(connection.send(verify(each)).seconds for each in pairs)
        frame = median(each.seconds for each in map(connection.send, frames) if each.status == 422)
        print(
            f"An empty 1080p frame: {1000 * frame:.0f} ms, or {frame / pair:.1f} pairs; "
            f"the worker's peak {peak_megabytes(service):.0f} MB"
        )


def peak_megabytes(service: Running) -> float:
    """The most memory that the first worker has held."""
    status = Path(f"/proc/{service.process.children()[0].pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def start_up_and_memory() -> None:
    """Print the time to get ready, and memory at rest."""
    starts = []
    for _ in range(REPEATS):
        with on_cores(2), running(workers=2) as service:
            starts.append(service.ready_seconds)
            time.sleep(2)
            http, worker, _ = service.megabytes()
    print(f"Ready in {median(starts):.1f} s; at rest {worker:.0f} MB a worker, {http:.0f} for HTTP")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--weights", type=Path, required=True, help="the peers' four files")
    parser.add_argument("--no-people", type=Path, help="JPEGs that show nobody")
    parser.add_argument("--brief", action="store_true", help="only pairs, and only beside OpenCV")
    parser.add_argument("--every", type=int, default=2, help="use every nth test pair")
    arguments = parser.parse_args()
    listed = Lfw(arguments.data).test_pairs()[:: arguments.every]
    pairs = [(first.read_bytes(), second.read_bytes()) for first, second, _ in listed]
    latency(pairs, arguments.weights, with_dlib=not arguments.brief)
    throughput(pairs, arguments.weights)
    if arguments.brief:
        return
    large_photos(pairs[:10])
    if arguments.no_people:
        empty_frames(pairs[:WARM_UP], arguments.no_people)
    start_up_and_memory()


if __name__ == "__main__":
    main()
