"""The processor time that a site's measuring adds to a subject's verify, at 10,000 subjects."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from gaussianface import Verifier
from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.people.collection import Collection
from gaussianface.people.references import read_references
from gaussianface.people.search.gallery import Galleries
from gaussianface.people.site_rates.camera import Camera
from gaussianface.people.site_rates.door_scores import MOST_PEOPLE
from gaussianface.settings import Settings
from gaussianface.storage.scope import DEFAULT_SCOPE
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import find_subject
from gaussianface.storage.tables import subjects
from research.benchmarks.search import fill

SUBJECTS, TRIES, SURE = 10_000, 300, 20.0


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    bundle = Bundle.load()
    photos = (shipped_folder("samples") / name for name in ("one.jpg", "two.jpg"))
    reference, probe = map(Verifier(bundle).read, photos)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        # Made without reading the environment, which could name a real database.
        store = Store(Settings.model_construct(data_dir=Path(folder)), bundle)
        with closing(store.database):
            site = Collection("default", DEFAULT_SCOPE, store, Galleries(store, 2**30))
            (model,) = site.enroller.prepare()
            site.enroller.enrol("door", "real", "face", [(model, reference)], {})
            fill(store, model.method, range(10, SUBJECTS + 9))
            with site.database.reading() as connection:
                number = find_subject(connection, "real").number
                (owner,) = read_references(site.store, connection, subjects.c.number == number)
            # The verdict's own comparison projects the probe, with or without the measuring.
            projected, seconds = model.project(probe.template), []
            for turn in range(TRIES):  # The steps that `SubjectVerifier.verify` takes for it.
                started = time.process_time()
                site.gallery.refresh()
                sample = site.gallery.sample(model, probe.template.shape)
                nearest = site.gallery.shortlist(model, probe.template)
                spent = time.process_time() - started
                with site.database.writing() as connection:
                    started = time.process_time()
                    camera = Camera(connection, "door", model, sample)
                    camera.threshold(1e-3)
                    camera.warnings(probe.template, SURE, owner, nearest)
                    camera.learn(projected, SURE, turn % MOST_PEOPLE)
                    seconds.append(spent + time.process_time() - started)
    print(f"Median {1000 * median(seconds[MOST_PEOPLE:]):.1f} ms a sure match")


if __name__ == "__main__":
    main()
