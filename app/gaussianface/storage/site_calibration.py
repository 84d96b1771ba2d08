"""Keep the site's calibration in the database, and choose what applies to the served models."""

import hashlib
import io
import json
import zipfile

import sqlalchemy as sa

from gaussianface.decision.curve import Curve
from gaussianface.defaults import DEFAULT_BUNDLE
from gaussianface.errors import InvalidRequestError
from gaussianface.liveness import withdrawn
from gaussianface.liveness.model import load_if_any
from gaussianface.models.bundle import MANIFEST, Bundle, Manifest
from gaussianface.models.packing import Unpacker
from gaussianface.pipeline.site_calibration import (
    LivenessThreshold,
    SiteCalibration,
    SiteThresholds,
)
from gaussianface.settings import Settings
from gaussianface.storage.tables import calibrations, models


class StoredCalibration:
    """Serving a calibrated folder stores its thresholds, until `forget` or another such folder."""

    def __init__(self, settings: Settings, bundle: Bundle) -> None:
        liveness = load_if_any(settings.liveness_model)
        self._manifest, self.bundle_was_named = bundle.manifest, settings.model != DEFAULT_BUNDLE
        self._network = hashlib.sha256(liveness.onnx).hexdigest() if liveness else ""
        self.from_folders = SiteCalibration(thresholds=SiteThresholds.of(bundle))
        """What the folders that the settings name bring with them."""
        # A copy of the withdrawn model must not replace a threshold that was calibrated for it.
        if liveness and (threshold := liveness.recipe.threshold) != withdrawn.THRESHOLD:
            self.from_folders.liveness = LivenessThreshold(
                network=self._network, threshold=threshold
            )

    def record(self, connection: sa.Connection) -> None:
        """Store what the folders bring, once as the service starts."""
        for part, value in self.from_folders:
            value = value or getattr(_read(connection), part)
            connection.execute(calibrations.delete().where(calibrations.c.part == part))
            if value:
                row = {"part": part, "value": value.model_dump_json()}
                connection.execute(calibrations.insert().values(row))

    def to_apply(self, connection: sa.Connection) -> SiteCalibration:
        """The stored parts that the served folders lack, and that suit them."""
        site = _read(connection)
        # To name a bundle with unrelated networks is a deliberate change, to other scores.
        suits = site.thresholds and site.thresholds.suit(self._manifest)
        if self.from_folders.thresholds or (self.bundle_was_named and not suits):
            site.thresholds = None
        if self.from_folders.liveness or (site.liveness and site.liveness.network != self._network):
            site.liveness = None
        return site

    def for_other(self, connection: sa.Connection, bundle: Bundle) -> Bundle:
        """A bundle that is not served, with the site's thresholds if they suit its networks.

        Subjects that have moved on keep a calibration when its older folder is served again.
        """
        kept = self.from_folders.thresholds or _read(connection).thresholds
        return kept.applied_to(bundle) if kept and kept.suit(bundle.manifest) else bundle

    def forget(self, connection: sa.Connection) -> None:
        if self.from_folders != SiteCalibration():
            raise InvalidRequestError(
                "This service was started with a calibrated model, and would store it again. "
                "First restart it without that folder in GAUSSIANFACE_MODEL or "
                "GAUSSIANFACE_LIVENESS_MODEL."
            )
        connection.execute(calibrations.delete())
        connection.execute(models.update().values(site=None))


def _read(connection: sa.Connection) -> SiteCalibration:
    rows = connection.execute(sa.select(calibrations.c.part, calibrations.c.value))
    site = SiteCalibration.model_validate({part: json.loads(value) for part, value in rows})
    site.thresholds = site.thresholds or _from_revision_0002(connection)
    return site


def _from_revision_0002(connection: sa.Connection) -> SiteThresholds | None:
    """That revision kept only the thresholds of the stored method, beside each bundle's copy."""
    calibrated = sa.select(models).where(models.c.site.is_not(None))
    if not (row := connection.execute(calibrated.order_by(models.c.id).limit(1)).first()):
        return None
    name, after = f"{row.method}.thresholds.npz", json.loads(row.site)
    try:
        with zipfile.ZipFile(io.BytesIO(row.archive)) as files:
            before = Unpacker({name: files.read(name)}).unpack(name, Curve)
            networks = Manifest.model_validate_json(files.read(MANIFEST)).networks
    except (zipfile.BadZipFile, KeyError, ValueError):
        return None  # The damaged copy is reported when its subjects need it.
    site_id, methods = after.pop("id"), {row.method: (before.as_json(), after)}
    return SiteThresholds(id=site_id, base_id=row.id, networks=networks, methods=methods)
