"""The subjects' storage in the test's own process, for tests that need no server."""

from contextlib import closing, contextmanager
from functools import cache

from gaussianface.models.bundle import Bundle
from gaussianface.settings import Settings
from gaussianface.subjects.admin import SubjectAdmin
from gaussianface.subjects.enrolment import Enroller
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.store import Store

shipped_bundle = cache(Bundle.load)


class Site:
    def __init__(self, store):
        self.store, self.database, gallery = store, store.database, Gallery(store)
        self.admin, self.enroller = SubjectAdmin(store, gallery), Enroller(store, gallery)

    def enrol(self, subject, reading, **details):
        readings = [(self.enroller.prepare()[0], reading)]
        return self.enroller.enrol("local", subject, "face", readings, details)


@contextmanager
def site_at(url, folder, **settings):
    store = Store(Settings(database_url=url, data_dir=folder, **settings), shipped_bundle())
    with closing(store.database):
        yield Site(store)


def reading_of(verifier, photo):
    return verifier.read(photo, method=verifier.card.default_method, faces="largest")
