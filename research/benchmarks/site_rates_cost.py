"""The processor time of judging a try and of what the site learns from it, at 10,000 subjects."""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from threadpoolctl import threadpool_limits

from gaussianface import Verifier
from gaussianface.decision.policy import Policy
from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.people.collection import Collection
from gaussianface.people.judging import Reading, judge_against, references_of
from gaussianface.people.search.gallery import Galleries
from gaussianface.people.site_rates.door_scores import MOST_PEOPLE, DoorScores
from gaussianface.settings import Settings
from gaussianface.storage.scope import DEFAULT_SCOPE
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import find_subject
from research.benchmarks.search import fill

SUBJECTS, TRIES = 10_000, 300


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
                owner = references_of(
                    site.store, connection, [find_subject(connection, "real").number]
                )
            seconds = []
            for turn in range(TRIES):  # The steps of `SubjectVerifier.verify`, but for its records.
                started = time.process_time()
                site.gallery.refresh()
                reading = Reading.of(site.gallery, model, probe)
                spent = time.process_time() - started
                with site.database.writing() as connection:
                    started = time.process_time()
                    door = DoorScores.read(connection, "door", model.id)
                    judge_against(reading, owner, Policy(1e-3), door)
                    scores = reading.sample.scores_of(model, reading.projected, turn)
                    door.with_try(turn % MOST_PEOPLE, scores).write(connection, "door", model.id)
                    seconds.append(spent + time.process_time() - started)
    print(f"Median {1000 * median(seconds[MOST_PEOPLE:]):.1f} ms a sure match")


if __name__ == "__main__":
    main()
