from PIL import Image

from gaussianface.imaging.decode import FORMATS
from gaussianface.training.data.datasets import read_people_folders


def test_a_folder_may_hold_every_format_that_is_decoded(tmp_path):
    suffixes = [".jpg", ".png", ".webp", ".avif", ".heic", ".tif", ".bmp", ".gif", ".pgm", ".jp2"]
    assert {Image.registered_extensions()[suffix] for suffix in suffixes} == set(FORMATS)
    (tmp_path / "a").mkdir()
    for suffix in (*suffixes, ".txt"):
        (tmp_path / "a" / f"photo{suffix.upper()}").touch()
    assert len(read_people_folders(tmp_path).paths) == len(suffixes)
