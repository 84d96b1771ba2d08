"""The subjects' storage in the test's own process, for tests that need no server."""

from contextlib import closing, contextmanager
from functools import cache

from clocks import clock
from gaussianface.models.bundle import Bundle
from gaussianface.people.admin import SubjectFilter
from gaussianface.people.collection import Collection
from gaussianface.people.collection_admin import CollectionAdmin
from gaussianface.people.search.gallery import Galleries
from gaussianface.settings import Settings
from gaussianface.storage.scope import Scope
from gaussianface.storage.store import Store

shipped_bundle = cache(Bundle.load)


class Site(Collection):
    """The default collection, or another. `whole` is the service's store, which has no scope."""

    def __init__(self, whole, galleries, collection_id="default", number=0):
        super().__init__(collection_id, Scope(number), whole, galleries)
        self.whole, self.galleries = whole, galleries
        self.collections = CollectionAdmin(whole.database)

    def add_collection(self, collection_id, **settings):
        self.collections.create("local", collection_id, settings)
        return self.collection(collection_id)

    def collection(self, collection_id):
        number = self.collections.number_of(collection_id)
        return Site(self.whole, self.galleries, collection_id, number)

    def listed(self, **filters):
        return [
            each.subject_id
            for each in self.admin.page(SubjectFilter(**filters), 1000, None).subjects
        ]

    def enrol(self, subject, reading, **details):
        readings = [(self.enroller.prepare()[0], reading)]
        return self.enroller.enrol("local", subject, "face", readings, details)


@contextmanager
def site_at(url, folder, **settings):
    store = Store(Settings(database_url=url, data_dir=folder, **settings), shipped_bundle(), clock)
    with closing(store.database):
        yield Site(store, Galleries(store, store.settings.gallery_megabytes * 2**20))


def reading_of(verifier, photo):
    return verifier.read(photo, method=verifier.card.default_method, faces="largest")
