"""The database, the cipher and the model registry."""

import copy
import time
from typing import Self

from gaussianface.models.bundle import Bundle
from gaussianface.settings import Settings
from gaussianface.storage.database import Database
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.model_registry import ModelRegistry
from gaussianface.storage.scope import Scope
from gaussianface.storage.site_calibration import StoredCalibration
from gaussianface.times import Clock


class Store:
    """The service has one. `within` gives a request its own, which reaches one collection."""

    def __init__(self, settings: Settings, served: Bundle, clock: Clock = time.time) -> None:
        self.settings = settings
        self.database = Database.of(settings, clock)
        self.cipher = TemplateCipher(settings.encryption_key.get_secret_value())
        self.registry = ModelRegistry(
            served, settings.data_dir / "bundles", StoredCalibration(settings, served)
        )
        self.took_over = False
        """Whether maintenance has stored the served thresholds, and adopted older templates."""
        self.unreadable: set[int] = set()
        """The subjects who were found with unreadable templates, and no readable served one."""

    def within(self, scope: Scope) -> Self:
        confined = copy.copy(self)
        confined.database = self.database.within(scope)
        return confined
