"""Download LFW, YuNet and SFace when a training command asks. The service downloads nothing."""

import hashlib
import os
import tarfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import httpx

from gaussianface.errors import DatasetError
from gaussianface.scratch import scratch_folder
from gaussianface.training.progress import stage

HUB = "https://huggingface.co"


class RemoteFile(NamedTuple):
    """A file to download, with the checksum that it must have."""

    name: str
    url: str
    sha256: str

    def check(self, path: Path) -> Path:
        """Return `path` if it has this file's checksum, and raise `DatasetError` if not."""
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise DatasetError(f"{self.name} is not the expected file: its SHA-256 differs.")
        return path

    def fetch(self, folder: Path) -> Path:
        """Download into `folder`, unless it is there. It appears only once whole and checked."""
        if (path := folder / self.name).exists():
            return self.check(path)
        folder.mkdir(parents=True, exist_ok=True)
        with stage(f"Downloading {self.url}"), scratch_folder(folder) as scratch:
            try:
                with (
                    httpx.stream("GET", self.url, follow_redirects=True, timeout=60) as response,
                    (unfinished := Path(scratch, self.name)).open("wb") as file,
                ):
                    file.writelines(response.raise_for_status().iter_bytes())
            except httpx.HTTPError as error:
                cause = str(error).partition("\n")[0]
                raise DatasetError(
                    f"Cannot download {self.url} ({cause}). Try again, or put the file in {folder}."
                ) from error
            return self.check(unfinished).replace(path)


class HubFile(NamedTuple):
    """A file in a Hugging Face repository, or in the mirror that HF_ENDPOINT names."""

    repository: str
    name: str
    sha256: str

    def read(self, weights: Path | None, cache: Path) -> bytes:
        """The checked contents, from the folder `weights` if given, or else from a download."""
        hub = os.environ.get("HF_ENDPOINT", HUB).rstrip("/")
        remote = RemoteFile(
            self.name, f"{hub}/{self.repository}/resolve/main/{self.name}", self.sha256
        )
        if weights and not (weights / self.name).is_file():
            raise DatasetError(f"{weights} lacks {self.name}. Get it from {remote.url}.")
        path = remote.check(weights / self.name) if weights else remote.fetch(cache / "weights")
        return path.read_bytes()


YUNET = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = HubFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)

# The addresses and sums that scikit-learn pins.
LFW_FILES = (
    RemoteFile(
        "lfw.tgz",
        "https://ndownloader.figshare.com/files/5976018",
        "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
    ),
    RemoteFile(
        "pairsDevTrain.txt",
        "https://ndownloader.figshare.com/files/5976012",
        "1d454dada7dfeca0e7eab6f65dc4e97a6312d44cf142207be28d688be92aabfa",
    ),
    RemoteFile(
        "pairsDevTest.txt",
        "https://ndownloader.figshare.com/files/5976009",
        "7cb06600ea8b2814ac26e946201cdb304296262aad67d046a16a7ec85d0ff87c",
    ),
    RemoteFile(
        "pairs.txt",
        "https://ndownloader.figshare.com/files/5976006",
        "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
    ),
)


def download_lfw(folder: Path, files: Sequence[RemoteFile] = LFW_FILES) -> None:
    """Download and unpack LFW into `folder`. `files` are the photos' archive, then the lists."""
    archive, *lists = files
    for remote in lists:
        remote.fetch(folder)
    if not (folder / "lfw").exists():
        packed = archive.fetch(folder)
        with scratch_folder(folder) as scratch, tarfile.open(packed) as photos:
            # Python has no extraction filters before 3.11.4. The archive's checksum was verified,
            # so it is safe without one.
            photos.extraction_filter = getattr(tarfile, "data_filter", None)
            photos.extractall(scratch)
            Path(scratch, "lfw").replace(folder / "lfw")
        packed.unlink()
