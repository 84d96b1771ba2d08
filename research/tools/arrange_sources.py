"""Copy ROF, FG-NET, Extended Yale B and ORL into folders with one sub-folder a person."""

import argparse
import difflib
import json
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

# Yale's crops show too little of the head to be detected, but all share one alignment.
YALE_LANDMARKS = [[33, 48], [133, 48], [83, 97], [46, 148], [121, 148]]
# ROF misspells some names, so two names this alike (from 0 to 1) count as one person's.
SAME_NAME = 0.9
NAMED_OTHERWISE_IN_LFW = {"joe_biden"}
ORL_PERSON_IN_SAMPLES = "s22"  # The README's example should be a stranger to the model.
# The descriptor learns from the first half. Masks and sunglasses are measured on the second.
ROF_HALVES = ("rof-learnt", "rof-unseen")


def copy(photos: Iterable[tuple[str, Path]], out: Path) -> None:
    """Copy each (person, photo) into that person's sub-folder of `out`."""
    for person, path in photos:
        (out / person).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, out / person / f"{path.parent.name}-{path.name}")


def rof_without_lfw_people(rof: Path, lfw: Path) -> list[tuple[str, Path]]:
    """ROF's photos as (person, path), without LFW's people, on whom the model is tested."""
    lfw_names = sorted({path.parent.name.lower() for path in lfw.rglob("*.jpg")})
    photos = [(path.parent.name.split("_wearing")[0], path) for path in rof.glob("*/*/*.jpg")]
    in_lfw = NAMED_OTHERWISE_IN_LFW | {
        person
        for person in {person for person, _ in photos}
        if difflib.get_close_matches(person, lfw_names, cutoff=SAME_NAME)
    }
    print(f"Left out of ROF, as also in LFW: {', '.join(sorted(in_lfw))}")
    return [(person, path) for person, path in photos if person not in in_lfw]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("rof", "fgnet", "yale", "orl", "lfw", "out"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    folders = parser.parse_args()
    out = folders.out
    copy(rof := rof_without_lfw_people(folders.rof, folders.lfw), out / "rof")
    for half, name in enumerate(ROF_HALVES):
        copy((each for each in rof if zlib.crc32(each[0].encode()) % 2 == half), out / name)
    copy(((path.name[:3], path) for path in folders.fgnet.glob("*.JPG")), out / "fgnet")
    copy(((path.parent.name, path) for path in folders.yale.glob("*/*E[+-]*.pgm")), out / "yale")
    orl = [(path.parent.name, path) for path in folders.orl.glob("*/*.pgm")]
    copy(((person, path) for person, path in orl if person != ORL_PERSON_IN_SAMPLES), out / "orl")
    (out / "yale" / "landmarks.json").write_text(json.dumps(YALE_LANDMARKS), encoding="utf-8")


if __name__ == "__main__":
    main()
