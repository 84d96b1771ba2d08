import pytest

from gaussianface import Verifier
from gaussianface.models.provenance import known_origin
from photos import ROOT


@pytest.mark.parametrize(
    "file",
    sorted([*(ROOT / "model_store").glob("*/*.onnx"), *(ROOT / "model_store").glob("*/*.dat")]),
    ids=lambda x: f"{x.parent.name}/{x.name}",
)
def test_every_shipped_network_has_its_origin(file):
    origin = known_origin("any", "renamed", file.read_bytes())
    assert (origin.shipped, origin.name) == (True, file.name)
    assert all([origin.terms, origin.data, origin.teachers])


def test_the_card_lists_the_networks_beside_the_bundle_too(second_release):
    card = Verifier.load(liveness_model=second_release.folder / "liveness").card
    parts = [each.part for each in card.provenance if each.shipped]
    assert parts == ["detector", "landmarks", "descriptor", "cohort", "methods", "pose", "liveness"]
    assert "face-antispoof-onnx" in card.provenance[-1].teachers


def test_a_bundle_without_a_record_is_told_by_its_files(release):
    origins = {each.part: each for each in Verifier(release.bundle).card.provenance}
    assert "MobileFaceNet" in origins["descriptor"].teachers
    assert origins["information"].shipped  # The default bundle judges its probes' damage.
    assert "LFW View 1 training people" in origins["methods"].data
