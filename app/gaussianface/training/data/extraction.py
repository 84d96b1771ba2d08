"""Find faces and compute descriptors for a whole data set, on every core and with a cache.

It runs the same code as the service, so that training sees what serving will.
"""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np

from gaussianface.arrays import Floats
from gaussianface.cores import usable_cores
from gaussianface.errors import DatasetError, GaussianFaceError
from gaussianface.features.descriptors import describe
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.features.network import OUTPUTS
from gaussianface.imaging.aligned_face import align
from gaussianface.imaging.decode import Photo, decode
from gaussianface.imaging.detected_face import DetectedFace, choose
from gaussianface.imaging.face_finder import FaceFinder, FinderModels
from gaussianface.liveness.pose import PoseNetwork
from gaussianface.training.data import damaged_portraits
from gaussianface.training.data.cache import FeatureCache, digest
from gaussianface.training.data.cameras import through_camera
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.photo_damage import POOR_KINDS, damaged_photo
from gaussianface.training.data.processes import parallel_map
from gaussianface.training.progress import console, track

# Raise these when a change to the code alters what the cache holds.
DETECTION_VERSION = 5
DESCRIPTOR_VERSION = 3
PHOTOS_AT_ONCE = 200  # Each core gets this many photos between two writes to the cache.
LANDMARKS = "landmarks"
DAMAGED_LANDMARKS = "spoilt landmarks"  # Caches hold this name.
PROBLEM = "problem"
CROP = "crop"

Damage: TypeAlias = str | int | None
"""A kind for `damaged_photo` or of `damaged_portraits`, or the number of a simulated camera."""
Record: TypeAlias = dict[str, Floats]
"""What is known of one photo: its landmarks and descriptors, or the problem with it."""


@dataclass(frozen=True)
class Extractor:
    """Turns a `Dataset` of photos into `Faces` with descriptors."""

    pipeline: FacePipeline
    cache_folder: Path

    def extract(
        self, dataset: Dataset, names: Collection[str], damage: Damage = None, quiet: bool = False
    ) -> Faces:
        """Compute the named descriptors. Photos without a usable face are reported and skipped.

        The name "crop" gives the network's input, which is never cached. With `damage`, a damaged
        copy of each photo is described in its place. With `quiet`, no photo is reported.
        """
        records = list(
            track(self._records(dataset, names, damage), dataset.name, len(dataset.paths))
        )
        kept = [index for index, record in enumerate(records) if PROBLEM not in record]
        for path, record in zip(dataset.paths, records, strict=True):
            if PROBLEM in record and damage is None and not quiet:
                console.print(f"Skipped {path}: {record[PROBLEM]}")
        if not kept:
            raise DatasetError(f"No photo in {dataset.root} shows a face that can be used.")
        return Faces(
            dataset.name,
            [dataset.paths[index] for index in kept],
            np.array(dataset.people)[kept],
            {name: np.stack([records[index].pop(name) for index in kept]) for name in names},
        )

    def poor_copies(self, dataset: Dataset, names: Collection[str]) -> list[Faces]:
        """The named descriptors, for blurred, for dark and for tiny copies."""
        return [
            self.extract(replace(dataset, name=f"{dataset.name}, {kind}"), names, kind)
            for kind in POOR_KINDS
        ]

    def _records(
        self, dataset: Dataset, names: Collection[str], damage: Damage
    ) -> Iterator[Record]:
        """Each photo's record in order: read from the cache, and completed where it lacks parts."""
        job = _ExtractionJob(self.pipeline, replace(dataset, paths=[], people=[]), damage)
        cores = usable_cores() if len(dataset.paths) > 2 * PHOTOS_AT_ONCE else 1
        with closing(FeatureCache(self.cache_folder)) as store, parallel_map(cores) as mapped:
            for start in range(0, len(dataset.paths), PHOTOS_AT_ONCE * cores):
                paths = dataset.paths[start : start + PHOTOS_AT_ONCE * cores]
                keys = [job.keys(path, names) for path in paths]
                records = [
                    {name: got for name, key in each.items() if (got := store.get(key)) is not None}
                    for each in keys
                ]
                incomplete = [
                    index
                    for index, record in enumerate(records)
                    if PROBLEM not in record and not record.keys() >= set(names)
                ]
                shares = [incomplete[core::cores] for core in range(min(cores, len(incomplete)))]
                photos = [[(paths[i], records[i]) for i in share] for share in shares]
                results = mapped(job.run, photos, [names] * len(shares))
                fresh: dict[str, Floats] = {}
                for share, result in zip(shares, results, strict=True):
                    for index, added in zip(share, result, strict=True):
                        records[index] |= added
                        fresh |= {key: added[n] for n, key in keys[index].items() if n in added}
                store.put(fresh)
                yield from records


@dataclass(frozen=True)
class _ExtractionJob:
    """The settings for one data set, in a form that can be sent to another process."""

    pipeline: FacePipeline
    dataset: Dataset
    damage: Damage

    def keys(self, path: Path, names: Collection[str]) -> dict[str, str]:
        """A cache key for each part of a photo's record, made of all that the part depends on."""
        try:
            photo = f"{digest(path.read_bytes())} {self._detection_key}"
        except OSError:
            return {}  # Decoding will name the cause.
        cached = {*names, DAMAGED_LANDMARKS} - {CROP}
        keys = {name: f"{photo} {name} {DESCRIPTOR_VERSION}" for name in cached}
        for name in keys.keys() & set(OUTPUTS):
            keys[name] += self._network_key
        if "patches" in keys:
            keys["patches"] += self._encoder_key
        if self.damage is not None:
            keys = {name: f"{key} {self.damage}" for name, key in keys.items()}
        return keys | {LANDMARKS: photo, PROBLEM: f"{photo} {PROBLEM} {self.damage}"}

    @cached_property
    def _detection_key(self) -> str:
        settings = DETECTION_VERSION, self.dataset.faces, self.dataset.landmarks, self.dataset.tight
        models = b"".join(self.pipeline.finder_models.files.values())
        return digest(repr(settings).encode() + models)

    @cached_property
    def _network_key(self) -> str:
        network = self.pipeline.network
        return digest(network.onnx + self.pipeline.pose_in_use) if network else ""

    @cached_property
    def _encoder_key(self) -> str:
        return digest(self.pipeline.encoder.onnx) if self.pipeline.encoder else ""

    def run(self, photos: list[tuple[Path, Record]], names: Collection[str]) -> list[Record]:
        """Compute the parts that each photo's record lacks, and return only those."""
        cv2.setNumThreads(1)
        models = self.pipeline.finder_models
        pose = PoseNetwork(self.pipeline.pose_in_use)
        additions: list[Record] = [{} for _ in photos]
        for (path, known), new in zip(photos, additions, strict=True):
            try:
                photo, found = self._located(path, known, new)
            except GaussianFaceError as error:
                new[PROBLEM] = np.array(error.detail)
                continue
            face = align(photo, found, models, pose.estimate(photo.pixels, found.landmarks).pitch)
            new |= describe(face, [name for name in names if name not in known], self.pipeline)
            if CROP in names:
                new[CROP] = face.colour
        return additions

    def _located(self, path: Path, known: Record, new: Record) -> tuple[Photo, DetectedFace]:
        """The photo and its face. Landmarks come from `known`, or are found and put in `new`."""
        pixels = decode(path)
        finder = _finder(self.pipeline.finder_models, self._detection_key)
        landmarks = known.get(LANDMARKS, self.dataset.landmarks)
        if landmarks is None:
            found = finder.find_in_crop(pixels) if self.dataset.tight else finder.find(pixels)
            landmarks = new[LANDMARKS] = choose(found, self.dataset.faces, pixels).landmarks
        if self.damage is not None:
            if isinstance(self.damage, int):
                pixels = through_camera(pixels, landmarks, self.damage)
            elif kind := damaged_portraits.BY_NAME.get(self.damage):
                pixels = kind(damaged_portraits.PORTRAIT.cut(pixels, landmarks))
            else:
                pixels = damaged_photo(pixels, landmarks, self.damage)
            if (landmarks := known.get(DAMAGED_LANDMARKS)) is None:
                landmarks = choose(finder.find(pixels), "central", pixels).landmarks
                new[DAMAGED_LANDMARKS] = landmarks
        return Photo(pixels), DetectedFace(landmarks, score=0.0)


@cache
def _finder(models: FinderModels, content_key: str) -> FaceFinder:
    """One finder for each process. `content_key` renews it if a model's file has changed."""
    return models.load()
