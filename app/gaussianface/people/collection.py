"""One collection, as one request may use it."""

from gaussianface.access.named_keys import NamedKeys
from gaussianface.access.trail import Trail
from gaussianface.people.admin import SubjectAdmin
from gaussianface.people.enrolment import Enroller
from gaussianface.people.erasure import Eraser
from gaussianface.people.faces import FaceAdmin
from gaussianface.people.identification import Identifier
from gaussianface.people.invitations import InvitationAdmin
from gaussianface.people.renaming import Renamer
from gaussianface.people.search.gallery import Galleries, Gallery
from gaussianface.people.upgrading import Upgrader
from gaussianface.people.verification import SubjectVerifier
from gaussianface.storage.scope import Expected, Scope
from gaussianface.storage.store import Store


class Collection:
    """All its parts share one confined database, so none can reach another collection's rows.

    Each request makes its own, which costs no query. So the parts keep nothing between requests.
    """

    def __init__(
        self, collection_id: str, scope: Scope, whole_store: Store, galleries: Galleries
    ) -> None:
        self.id, self.scope, self._galleries = collection_id, scope, galleries
        self.store = store = whole_store.within(scope)
        self.database = database = store.database
        self.gallery = gallery = Gallery(galleries, scope)
        self.verification = SubjectVerifier(store, gallery)
        self.identification = Identifier(store, gallery)
        self.enroller = Enroller(store, gallery)
        self.upgrader = Upgrader(store, gallery)
        self.admin = SubjectAdmin(store, gallery)
        self.renamer = Renamer(store)
        self.eraser = Eraser(database)
        self.faces = FaceAdmin(database)
        self.keys = NamedKeys(database)
        self.invitations = InvitationAdmin(database)
        self.trail = Trail(database)

    def expecting(self, expected: Expected) -> "Collection":
        """The same, but an id that is named must be this person's."""
        scope = self.scope._replace(expected=expected)
        return Collection(self.id, scope, self.store, self._galleries)
