"""The bundles that made stored templates. The database keeps a copy of each."""

import hashlib
import io
import json
import logging
import shutil
import threading
import time
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from gaussianface.arrays import Floats
from gaussianface.decision.curve import Curve
from gaussianface.decision.site import UsualStrangers
from gaussianface.errors import BundleError, ModelMismatchError, UnavailableError
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method
from gaussianface.models.bundle import MANIFEST, Bundle
from gaussianface.models.conversion import Conversion, conversion
from gaussianface.pipeline.site_calibration import SiteCalibration, usual_strangers
from gaussianface.scratch import scratch_folder
from gaussianface.storage.site_calibration import StoredCalibration
from gaussianface.storage.tables import models

RETRY_SECONDS, FOLDER_DIGITS = 60, 16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """A bundle, and the one method of it whose templates are stored."""

    id: str
    """The id that its templates carry. Calibrating a bundle for a site leaves that as it is."""
    folder: Path
    method_name: str
    method: Method
    curve: Curve
    usual: UsualStrangers
    reply_id: str
    """The id of the bundle whose thresholds these are."""
    networks: Mapping[str, str] | None
    """The checksums of its networks, if a template is just what they give."""

    @classmethod
    def of(cls, bundle: Bundle, name: str) -> Self:
        manifest, method, curve = bundle.manifest, bundle.methods[name], bundle.curves[name]
        networks = manifest.networks if method.template_is_network_output else None
        usual = usual_strangers(bundle, name)
        return cls(manifest.base.id, bundle.folder, name, method, curve, usual, bundle.id, networks)

    def project(self, templates: Floats) -> Floats:
        """Do the part of a comparison that each template needs alone, for `compare_projected`."""
        return self.method.project(templates)

    def compare_projected(self, probe: Floats, references: Floats) -> Latent:
        return self.method.compare_projected(probe.repeat(len(references), 0), references)

    def project_flat(self, rows: Floats, shape: tuple[int, ...]) -> Floats:
        """`project` for stored templates, which are flat. `shape` is that of a probe."""
        return self.project(rows.reshape(-1, *shape[1:]))


class ModelRegistry:
    def __init__(self, served: Bundle, unpacked: Path, calibration: StoredCalibration) -> None:
        self._served, self._unpacked, self._calibration = served, unpacked, calibration
        self.site = SiteCalibration()
        """The stored calibration that applies to the served models, as it was last read."""
        self.served_id = served.manifest.base.id
        self._loaded: dict[str, Model] = {}
        self._failed_at: dict[str, float] = {}
        self._unpacking = threading.Lock()

    def model(self, connection: sa.Connection, model_id: str) -> Model:
        """Raises `ModelMismatchError` if the bundle's stored copy cannot be loaded."""
        if model_id not in self._loaded:
            if model_id == self.served_id:
                self.read_calibration(connection)
            else:
                self._load_archived(connection, model_id)
        return self._loaded[model_id]

    def read_calibration(self, connection: sa.Connection) -> None:
        """Apply the stored calibration, which another replica may have changed."""
        site = self._calibration.to_apply(connection)
        if site != self.site or self.served_id not in self._loaded:
            served = self._model_of(connection, site.applied_to(self._served), served=True)
            older = self._loaded if site == self.site else {}
            self._loaded, self.site = older | {self.served_id: served}, site

    def record_calibration(self, connection: sa.Connection) -> None:
        """Store the served thresholds, so that they outlast a restart or a change of bundle."""
        self._calibration.record(connection)
        self.read_calibration(connection)
        if site := self._site_of(self._loaded[self.served_id]):
            connection.execute(
                models.update().where(models.c.id == self.served_id).values(site=site)
            )

    def forget_calibration(self, connection: sa.Connection) -> None:
        self._calibration.forget(connection)
        self.read_calibration(connection)
        self._loaded = {self.served_id: self._loaded[self.served_id]}

    def loadable(self, connection: sa.Connection, model_ids: Sequence[str]) -> list[Model]:
        """Those of the models that can be loaded, in order. Raises only if none can."""
        found = []
        for model_id in model_ids:
            with suppress(ModelMismatchError):
                found.append(self.model(connection, model_id))
        return found or [self.model(connection, model_ids[0])]

    def convertible(self, connection: sa.Connection) -> list[tuple[Model, Conversion]]:
        """The other stored models whose templates can become the served one's, and how."""
        served, found = self.model(connection, self.served_id), []
        if not served.networks:
            return []
        for model_id in connection.scalars(
            sa.select(models.c.id).where(models.c.id != served.id)
        ).all():
            # A restart without `--model` must not give a user's subjects the default thresholds.
            if not self._calibration.bundle_was_named and not _same_name(model_id, served.id):
                continue
            with suppress(ModelMismatchError):
                model = self.model(connection, model_id)
                convert = model.networks and conversion(model.networks, served.networks)
                if convert and not self._would_lose_calibration(model):
                    found.append((model, convert))
        return found

    def _would_lose_calibration(self, model: Model) -> bool:
        """An imported collection can bring thresholds of its own, which the served bundle lacks."""
        if model.reply_id == model.id or self._calibration.from_folders.thresholds:
            return False
        return not (self.site.thresholds and model.reply_id.endswith(self.site.thresholds.id))

    def archive_served(self, connection: sa.Connection, model: Model) -> None:
        """Store a copy of the served bundle, unless the database has one."""
        if connection.scalar(sa.select(models.c.id).where(models.c.id == model.id)):
            return
        if Bundle.load(model.folder).manifest.base.id != model.id:
            raise UnavailableError("The served bundle changed on disk. Restart the service.")
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
            files.writestr(MANIFEST, (base := self._served.manifest.base).model_dump_json())
            for name in base.files:
                files.writestr(name, (model.folder / name).read_bytes())
        row = {"id": model.id, "method": model.method_name, "archive": archive.getvalue()}
        connection.execute(models.insert().values(row | {"site": self._site_of(model)}))

    def _site_of(self, served: Model) -> str | None:
        if served.reply_id == served.id:
            return None
        return json.dumps({"id": served.reply_id, **served.curve.as_json()})

    def remove_unused(self, connection: sa.Connection) -> None:
        """Forget the earlier bundles that the database no longer has, and delete their folders."""
        with self._unpacking:
            kept = {self.served_id, *connection.scalars(sa.select(models.c.id))}
            for model_id in self._loaded.keys() - kept:
                del self._loaded[model_id]
            unpacked = set(self._unpacked.glob("[0-9a-f]" * FOLDER_DIGITS))
            for folder in unpacked - set(map(self._folder_of, kept)):
                if folder.resolve() != self._served.folder.resolve():  # A user may serve one.
                    shutil.rmtree(folder, ignore_errors=True)

    def _folder_of(self, model_id: str) -> Path:
        return self._unpacked / hashlib.sha256(model_id.encode()).hexdigest()[:FOLDER_DIGITS]

    def _load_archived(self, connection: sa.Connection, model_id: str) -> None:
        with self._unpacking:
            # Trying a damaged archive again for each request would slow every search.
            failed_at = self._failed_at.get(model_id, -RETRY_SECONDS)
            if model_id not in self._loaded and time.monotonic() - failed_at >= RETRY_SECONDS:
                folder = self._folder_of(model_id)
                try:
                    bundle = self._unpack(connection, model_id, folder)
                    self._loaded[model_id] = self._model_of(connection, bundle)
                except sa.exc.SQLAlchemyError:
                    raise
                except Exception as error:  # Damaged bytes can make the libraries raise anything.
                    log.error("The stored bundle %s cannot be loaded: %s", model_id, error)
                    shutil.rmtree(folder, ignore_errors=True)  # The next try unpacks it afresh.
                    self._failed_at[model_id] = time.monotonic()
        if model_id not in self._loaded:
            raise ModelMismatchError(
                f"Stored templates need the bundle {model_id}, and its copy cannot be loaded. "
                "Serve that bundle, or enrol those subjects again."
            )

    def _model_of(self, connection: sa.Connection, bundle: Bundle, served: bool = False) -> Model:
        model_id = bundle.manifest.base.id
        stored = sa.select(models.c.method, models.c.site).where(models.c.id == model_id)
        name, site = connection.execute(stored).first() or (bundle.manifest.default_method, None)
        if served:
            return Model.of(bundle, name)
        if not site:
            return Model.of(self._calibration.for_other(connection, bundle), name)
        site = json.loads(site)
        return replace(Model.of(bundle, name), curve=Curve.from_json(site), reply_id=site["id"])

    def _unpack(self, connection: sa.Connection, model_id: str, folder: Path) -> Bundle:
        """Write the stored copy to `folder`, where workers can load it too."""
        if not folder.exists():
            archive = connection.scalar(sa.select(models.c.archive).where(models.c.id == model_id))
            self._unpacked.mkdir(mode=0o700, parents=True, exist_ok=True)
            with scratch_folder(self._unpacked) as scratch:
                unfinished = scratch / "bundle"
                zipfile.ZipFile(io.BytesIO(archive or b"")).extractall(unfinished)
                unfinished.replace(folder)
        bundle = Bundle.load(folder)
        if bundle.manifest.id != model_id:
            raise BundleError("It holds another bundle.")
        return bundle


def _same_name(*bundle_ids: str) -> bool:
    """An id is a name, a hyphen and a hash."""
    return len({each.rpartition("-")[0] for each in bundle_ids}) == 1
