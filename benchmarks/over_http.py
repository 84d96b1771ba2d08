"""Accuracy and latency of a running service on LFW View 1's test pairs."""

import argparse
import statistics
import time
from pathlib import Path

import httpx

from gaussianface.training.lfw import Lfw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--port", type=int, default=8000, help="of a service on this machine")
    parser.add_argument("--method", action="append", help="by default, all")
    parser.add_argument("--every", type=int, default=1, help="use every nth pair")
    arguments = parser.parse_args()
    pairs = Lfw(arguments.data).test_pairs()[:: arguments.every]
    with httpx.Client(base_url=f"http://127.0.0.1:{arguments.port}", timeout=60) as client:
        for method in arguments.method or client.get("/v1/model").json()["methods"]:
            right, times = 0, []
            for first, second, same in pairs:
                files = {"image_a": first.read_bytes(), "image_b": second.read_bytes()}
                started = time.perf_counter()
                options = {"method": method, "faces": "central"}
                reply = client.post("/v1/verify", files=files, params=options)
                times.append(1000 * (time.perf_counter() - started))
                right += reply.is_success and (reply.json()["probability"] >= 0.5) == same
            print(
                f"{method}: {right / len(pairs):.1%} of {len(pairs)} pairs; median "
                f"{statistics.median(times):.0f} ms, mean {statistics.mean(times):.0f} ms, "
                f"90th percentile {statistics.quantiles(times, n=10)[-1]:.0f} ms"
            )


if __name__ == "__main__":
    main()
