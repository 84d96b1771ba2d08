"""Fit the rotation from an earlier bundle's embeddings to a later one's, on unlabelled faces."""

import argparse
from pathlib import Path

from scipy.linalg import orthogonal_procrustes

from gaussianface.commands.options import DEFAULT_CACHE
from gaussianface.legacy.template_map import FILE, TemplateMap, checksums
from gaussianface.models.bundle import Bundle
from gaussianface.models.packing import Packer, round_to_16_bits
from gaussianface.training.data.datasets import read_unlabelled
from gaussianface.training.data.extraction import Extractor

ONE_IN = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="a bundle")
    parser.add_argument("later", help="a bundle")
    parser.add_argument("--unlabelled", type=Path, required=True, help="FairFace train")
    parser.add_argument("--out", type=Path, required=True, help=f"the folder for {FILE}")
    arguments = parser.parse_args()
    bundles = Bundle.load(arguments.earlier), Bundle.load(arguments.later)
    photos = read_unlabelled(arguments.unlabelled)
    photos = photos.of_photos(set(photos.paths[::ONE_IN]))
    faces = [
        Extractor(each.pipeline, DEFAULT_CACHE).extract(photos, ["embedding"], quiet=True)
        for each in bundles
    ]
    found = sorted({*faces[0].paths} & {*faces[1].paths})
    before, after = (each.embeddings("embedding")[each.rows_of(found)] for each in faces)
    rotation = orthogonal_procrustes(before - before.mean(0), after - after.mean(0))[0]
    rotation = round_to_16_bits(rotation)
    earlier, later = (checksums(each.manifest.networks) for each in bundles)
    fitted = TemplateMap(earlier, later, rotation, after.mean(0) - before.mean(0) @ rotation)
    (packer := Packer({})).pack(FILE, fitted, TemplateMap, {})
    (arguments.out / FILE).write_bytes(packer.files[FILE])


if __name__ == "__main__":
    main()
