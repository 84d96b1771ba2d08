"""Accuracy and latency of each method over HTTP, on LFW View 1's test pairs."""

import argparse
from pathlib import Path
from statistics import median, quantiles

from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.training.data.lfw import Lfw
from research.benchmarks.service import Request, running, upload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--model", default=DEFAULT_BUNDLE)
    arguments = parser.parse_args()
    pairs = Lfw(arguments.data).test_pairs()
    with running(model=arguments.model, workers=1) as service, service.connect() as connection:
        for method in connection.send(Request("/v1/model")).json()["methods"]:
            right, times, target = 0, [], f"/v1/verify?faces=central&method={method}"
            for a, b, same in pairs:
                request = upload(target, image_a=a.read_bytes(), image_b=b.read_bytes())
                reply = connection.send(request)
                times.append(1000 * reply.seconds)
                right += reply.status == 200 and (reply.json()["probability"] >= 0.5) == same
            print(
                f"{method}: {right / len(pairs):.1%} of {len(pairs)} pairs; median "
                f"{median(times):.0f} ms, 90th percentile {quantiles(times, n=10)[-1]:.0f} ms"
            )


if __name__ == "__main__":
    main()
