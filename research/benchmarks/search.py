"""What the search adds to /v1/identify as the gallery grows. The gallery's faces are synthetic."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.methods.base import Method
from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.settings import Settings
from gaussianface.storage.scope import DEFAULT_SCOPE
from gaussianface.storage.search_text import search_text
from gaussianface.storage.store import Store
from gaussianface.storage.tables import faces, state, subjects
from research.benchmarks.service import running, upload

SIZES, SEARCHES, AT_ONCE = (1, 1000, 10_000, 100_000), 200, 1000
GOOD_QUALITY = (120, 0.4, 0.5, 0.2, 0, 0)


def synthetic_templates(method: Method, count: int, rng: np.random.Generator) -> Floats:
    assert method.cohort
    cohort = method.cohort.embeddings
    blends = unit_length(cohort[rng.integers(len(cohort), size=(2, count))].sum(0))
    good = {"quality": np.tile(GOOD_QUALITY, (count, 1)), "information": np.ones((count, 1))}
    return method.templates({"embedding": blends, **good})


def _named(number: int) -> dict[str, str]:
    name = f"Employé {number}"
    return {"uid": str(number), "name": name, "search_text": search_text(str(number), name)}


def fill(store: Store, method: Method, numbers: range) -> None:
    """Write subjects straight into the tables. Enrolling 100,000 photos takes most of an hour."""
    model, now = store.registry.served_id, time.time()
    subject = {"created_at": now, "active_at": now, "failures": 0, "failed_at": 0}
    with store.database.within(DEFAULT_SCOPE).writing() as connection:
        for start in numbers[::AT_ONCE]:
            part = range(start, min(start + AT_ONCE, numbers.stop))
            templates = synthetic_templates(method, len(part), np.random.default_rng(start))
            connection.execute(
                subjects.insert(),
                [{"number": n, "id": str(n), "changed": n, **subject, **_named(n)} for n in part],
            )
            connection.execute(
                faces.insert(),
                [
                    {"subject": n, "id": "face", "model": model, "created_at": now}
                    | store.cipher.encrypt(template, str(n), "face", model)
                    for n, template in zip(part, templates, strict=True)
                ],
            )
            connection.execute(state.update().values(counter=part[-1]))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    bundle, samples = Bundle.load(), shipped_folder("samples")
    method = bundle.methods["fused"]
    enrolled, probe = ((samples / name).read_bytes() for name in ("one.jpg", "two.jpg"))
    medians: list[float] = []
    with (
        tempfile.TemporaryDirectory() as folder,
        running(data_dir=folder, workers=1, identify_failures_per_minute=10**6) as service,
        service.connect() as connection,
    ):
        assert connection.send(upload("/v1/subjects/real/faces", image=enrolled)).status == 201
        # Made without reading the environment, which could name a real database.
        store = Store(Settings.model_construct(data_dir=Path(folder)), bundle)
        for before, size in zip((1, *SIZES), SIZES, strict=False):
            with closing(store.database):
                fill(store, method, range(before + 1, size + 1))
            refusal = connection.send(upload("/v1/identify?fmr=1e-12", image=probe))
            fmr = refusal.json()["min_fmr"]
            request = upload(f"/v1/identify?fmr={fmr}", image=probe)
            replies = [connection.send(request) for _ in range(SEARCHES)]
            assert {reply.json()["subject_id"] for reply in replies} == {"real"}
            medians.append(1000 * median(reply.seconds for reply in replies))
            print(
                f"{size} templates at fmr={fmr}: median {medians[-1]:.1f} ms, of which the search "
                f"adds {medians[-1] - medians[0]:.1f}; loading the new ones took "
                f"{refusal.seconds:.1f} s; the HTTP process holds {service.megabytes()[0]:.0f} MB"
            )


if __name__ == "__main__":
    main()
