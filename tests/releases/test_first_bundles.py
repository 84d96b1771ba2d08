"""Bundles and programs from the release c712b44 go on working, with the same scores."""

import subprocess
import sys

import pytest

from gaussianface import Verifier
from released import assert_still_says
from servers import environment, serving

PROGRAM = """
import sys
import pillow_heif
sys.modules["pi_heif"] = pillow_heif  # The release loads its HEIC decoder, which is not installed.
import gaussianface
from gaussianface.client import Client, ServiceError

url, source, one, two, stranger = sys.argv[1:]
assert gaussianface.__file__.startswith(source)
with Client(url, "chief", timeout=120) as client:
    assert client.verify(one, two, fmr=1e-4, explain=True).match
    assert not client.verify(one, stranger, method="2d-jb", faces="single").match
    assert client.model().default_method == "fused"
    first, second = client.enrol("Zoë", one), client.enrol("Zoë", two)
    client.delete_face("Zoë", second.face_id)
    assert client.verify_subject("Zoë", two).match
    assert not client.verify_subject("Zoë", stranger).match
    assert client.subject("Zoë").failures == 1
    client.unlock("Zoë")
    assert client.identify(two).subject_id == "Zoë"
    assert client.identify(stranger).subject_id is None
    (listed,) = client.subjects(needs_reenrolment=False).subjects
    assert [face.face_id for face in listed.faces] == [first.face_id]
    client.delete("Zoë", erase_trail=True)
    try:
        client.subject("Zoë")
    except ServiceError as error:
        print(error.code)
"""


@pytest.mark.parametrize("bundle", ["shipped", "trained"])
def test_a_released_bundle_gives_the_released_replies(release, bundle):
    verifier = Verifier.load(release.folder / bundle)
    assert_still_says(verifier.card.model_dump(mode="json"), release.expected[f"{bundle}_card"])
    pairs = [pair for pair in release.expected["pairs"] if pair["bundle"] == bundle]
    assert {pair["options"]["method"] for pair in pairs} == set(verifier.card.methods)
    for pair in pairs:
        verdict = verifier.verify(*map(release.photo, pair["photos"]), **pair["options"])
        assert_still_says(verdict.model_dump(mode="json"), pair["reply"], str(pair["photos"]))


def test_a_program_written_with_the_released_client_works_unchanged(release, tmp_path):
    source = str(release.folder / "source")
    photos = [release.photo(f"{name}.jpg") for name in ("one", "two", "stranger")]
    with serving(tmp_path, api_keys="chief") as server:
        program = subprocess.run(
            [sys.executable, "-c", PROGRAM, server.url, source, *photos],
            env=environment() | {"PYTHONPATH": source},
            capture_output=True,
            text=True,
        )
    assert program.stdout == "not_found\n", program.stderr
