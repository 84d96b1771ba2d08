"""One collection, as one request may use it."""

from gaussianface.subjects.admin import SubjectAdmin
from gaussianface.subjects.challenges.records import Challenges
from gaussianface.subjects.enrolment import Enroller
from gaussianface.subjects.erasure import Eraser
from gaussianface.subjects.faces import FaceAdmin
from gaussianface.subjects.named_keys import NamedKeys
from gaussianface.subjects.renaming import Renamer
from gaussianface.subjects.search.gallery import Galleries, Gallery
from gaussianface.subjects.search.identification import Identifier
from gaussianface.subjects.storage.scope import Scope
from gaussianface.subjects.storage.store import Store
from gaussianface.subjects.trail import Trail
from gaussianface.subjects.verification import SubjectVerifier


class Collection:
    """All its parts share one confined database, so none can reach another collection's rows.

    Each request makes its own, which costs no query. So the parts keep nothing between requests.
    """

    def __init__(
        self, collection_id: str, scope: Scope, whole_store: Store, galleries: Galleries
    ) -> None:
        self.id, self.scope = collection_id, scope
        self.store = store = whole_store.within(scope)
        self.database = database = store.database
        self.gallery = gallery = Gallery(galleries, scope)
        self.verification = SubjectVerifier(store, gallery)
        self.identification = Identifier(store, gallery)
        self.enroller = Enroller(store, gallery)
        self.challenges = Challenges(store)
        self.admin = SubjectAdmin(store, gallery)
        self.renamer = Renamer(store)
        self.eraser = Eraser(database)
        self.faces = FaceAdmin(database)
        self.keys = NamedKeys(database)
        self.trail = Trail(database)
