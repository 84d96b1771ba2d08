"""Downloads, from a local server."""

import hashlib
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from gaussianface.errors import DatasetError
from gaussianface.training.data.downloads import YUNET, RemoteFile, download_lfw
from gaussianface.training.data.lfw import Lfw
from photos import ONE
from servers import mock_server, run


@pytest.fixture
def site(tmp_path):
    """A folder, and the address at which it is served."""
    (folder := tmp_path / "site").mkdir()
    with mock_server(partial(SimpleHTTPRequestHandler, directory=folder)) as url:
        yield folder, url


def sum_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_weights_come_from_the_hub_once_and_only_with_the_right_sum(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site[1])
    with pytest.raises(DatasetError, match="404"):
        YUNET.read(None, tmp_path)
    (served := site[0] / YUNET.repository / "resolve/main" / YUNET.name).parent.mkdir(parents=True)
    served.write_bytes(b"weights")
    with pytest.raises(DatasetError, match="SHA-256"):
        YUNET.read(None, tmp_path)
    assert list((tmp_path / "weights").iterdir()) == []
    known = YUNET._replace(sha256=sum_of(served))
    assert known.read(None, tmp_path) == known.read(served.parent, tmp_path) == b"weights"
    served.unlink()
    assert known.read(None, tmp_path) == b"weights"


def test_a_weights_folder_is_checked(folders, tmp_path):
    arguments = ["--target", folders / "target", "--weights", tmp_path, "--out", tmp_path / "out"]
    assert f"lacks {YUNET.name}" in run("train", "sface", *arguments).stderr
    (tmp_path / YUNET.name).write_text("version https://git-lfs")
    assert "SHA-256 differs" in run("train", "sface", *arguments).stderr


@pytest.fixture
def lfw_files(site):
    folder, url = site
    with tarfile.open(folder / "lfw.tgz", "w:gz") as archive:
        for name in ("A_0001", "A_0002", "B_0001", "C_0001"):
            archive.add(ONE, f"lfw/{name[0]}/{name}.jpg")
    (folder / "pairsDevTest.txt").write_text("1\nA\t1\t2\nA\t1\tB\t1\n")
    return [
        RemoteFile(n, f"{url}/{n}", sum_of(folder / n)) for n in ("lfw.tgz", "pairsDevTest.txt")
    ]


def test_a_downloaded_lfw_keeps_its_test_people_apart(lfw_files, tmp_path):
    download_lfw(tmp_path / "lfw", lfw_files)
    lfw = Lfw(tmp_path / "lfw")
    assert (lfw.training_people().people, lfw.test_people().people) == (["C"], ["A", "A", "B"])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_lfw_unpacks_on_a_python_without_tar_filters(lfw_files, tmp_path, monkeypatch):
    """As in Debian 12's Python 3.11.2."""
    extractall = tarfile.TarFile.extractall
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path: extractall(self, path))
    monkeypatch.delattr(tarfile, "data_filter", raising=False)
    monkeypatch.setattr(
        tarfile.TarFile, "_get_filter_function", lambda *_: lambda member, _: member, raising=False
    )
    download_lfw(tmp_path / "lfw", lfw_files)
    assert len(Lfw(tmp_path / "lfw").everyone.paths) == 4


def test_an_archive_with_the_wrong_sum_is_never_unpacked(lfw_files, tmp_path):
    with pytest.raises(DatasetError, match="SHA-256"):
        download_lfw(tmp_path / "lfw", [lfw_files[0]._replace(sha256="0" * 64)])
    assert list((tmp_path / "lfw").iterdir()) == []
