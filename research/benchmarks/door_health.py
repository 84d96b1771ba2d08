"""How often a door says `attention` within 20 tries, and whether its advice is right.

Each photo is tried once over HTTP. Doors are then drawn from the trail's entries for those tries.
"""

import argparse
import io
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageFilter

from gaussianface.client import Client, ServiceError
from gaussianface.people.doors.refusals import refusing_owners
from gaussianface.people.doors.tries import Try
from gaussianface.training.data.lfw import Lfw
from research.benchmarks.service import running

DOORS, TRIES, SECONDS_APART = 1000, 20, 20


def dark(photo: Image.Image) -> Image.Image:
    pixels = 0.06 * np.asarray(photo)
    grain = np.random.default_rng(0).normal(0, 3, pixels.shape)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def small(photo: Image.Image) -> Image.Image:
    frame = Image.new("RGB", photo.size, "grey")
    frame.paste(photo.reduce(5), (100, 100))
    return frame


FAULTS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "dark": dark,
    "blurred": lambda photo: photo.filter(ImageFilter.GaussianBlur(4.5)),
    "small_face": small,
}


def tried(client: Client, subject: str, photo: Image.Image) -> Try:
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    with suppress(ServiceError):
        client.verify_subject(subject, file.getvalue(), fmr=1e-4, faces="central")
    entry = client.audit(limit=1).entries[0]
    client.unlock(subject)
    found = Try._make(getattr(entry, name) for name in Try._fields)
    return found._replace(reason=found.reason or found.decision)


def gather(
    client: Client, lfw: Path, pointing: Path, people: int, develop: bool
) -> dict[str, list[Try]]:
    found: dict[str, list[Try]] = {name: [] for name in ("clear", "stranger", "steep", *FAULTS)}
    listed = Lfw(lfw).training_people() if develop else Lfw(lfw).test_people()
    photos = defaultdict(list)
    for person, path in zip(listed.people, listed.paths, strict=True):
        photos[person].append(path)
    pairs = [(name, own[:2]) for name, own in photos.items() if len(own) > 1]
    for (name, (reference, probe)), (_, (stranger, _)) in zip(
        pairs[:people], pairs[::-1], strict=False
    ):
        with suppress(ServiceError):  # Some photos are too poor to enrol.
            client.enrol(name, reference)
            found["clear"].append(tried(client, name, Image.open(probe)))
            found["stranger"].append(tried(client, name, Image.open(stranger)))
            for fault, damage in FAULTS.items():
                found[fault].append(tried(client, name, damage(Image.open(probe))))
    for folder in sorted(pointing.glob("person*")):
        client.enrol(folder.name, min(folder.glob("*+0+0.jpg")))
        for photo in sorted(folder.glob(f"{folder.name}2??[+-][69]0+*.jpg")):
            if not photo.stem.endswith(("+0", "+30")):
                continue
            found["steep"].append(tried(client, folder.name, Image.open(photo)))
    return found


def first_advice(tries: list[Try]) -> str:
    """The cause that the door names when it first says `attention`."""
    timed = [each._replace(time=SECONDS_APART * n) for n, each in enumerate(tries)]
    found = (refusing_owners(timed[:count]) for count in range(1, len(timed) + 1))
    return next((each.cause for each in found if each), "no attention")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="LFW")
    parser.add_argument("--pointing", type=Path, required=True, help="Pointing'04")
    parser.add_argument("--people", type=int, default=40, help="of LFW")
    parser.add_argument("--develop", action="store_true", help="use LFW's training people")
    arguments, rng = parser.parse_args(), Random(0)
    with running(workers=1) as service, Client(f"http://127.0.0.1:{service.port}") as client:
        found = gather(
            client, arguments.data, arguments.pointing, arguments.people, arguments.develop
        )
    clear = found.pop("clear")
    passes = [each for each in clear if each.passed]
    print(f"clear: {len(passes)} of {len(clear)} passed")
    print("  doors:", Counter(first_advice(rng.choices(clear, k=TRIES)) for _ in range(DOORS)))
    for name, own in found.items():
        refused, causes = [each for each in own if not each.passed], Counter[str]()
        for _ in range(DOORS):
            some = rng.sample(refused, min(TRIES // 3, len(refused)))
            if name == "stranger":  # One of them, with six people's badges.
                some = [some[0]._replace(uid=each.uid) for each in some]
            others = [each for each in passes if each.uid not in {t.uid for t in some}]
            mixed = some + rng.choices(others, k=TRIES - len(some))
            causes[first_advice(rng.sample(mixed, TRIES))] += 1
        print(f"{name}: {len(refused)} of {len(own)} refused\n  doors: {causes}")


if __name__ == "__main__":
    main()
