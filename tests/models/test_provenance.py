import pytest

from gaussianface import Verifier
from gaussianface.models.provenance import known_origin
from photos import ROOT

COMMERCIAL = {"FairFace", "Flickr pictures", "Espressif's face network", "MediaPipe Face Mesh"}
PORTRAITS = "Portraits of the US Congress"  # They set the thresholds, so the descriptor saw none.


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
    assert parts[-2:] == ["pose", "liveness"]
    assert card.provenance[-1].used_by == []
    assert "face-antispoof-onnx" in card.provenance[-1].teachers


def sources_of(origin):
    return {*origin.data, *origin.teachers} - {*origin.calibration_only}


def test_what_fused_runs_learnt_from_commercial_sources_alone(verifier):
    parts = {each.part: each for each in verifier.card.provenance if "fused" in each.used_by}
    assert parts.keys() == {"detector", "landmarks", "pose", "descriptor", "cohort", "methods"}
    assert [x for x in parts.values() if not sources_of(x) <= {*COMMERCIAL, PORTRAITS}] == []
    assert PORTRAITS not in parts["descriptor"].data


def test_the_networks_of_earlier_releases_stay_marked_for_research(second_release):
    origins = {each.part: each for each in Verifier(second_release.bundle).card.provenance}
    for part in ("detector", "landmarks", "descriptor"):
        assert "research" in origins[part].terms


def test_the_encoder_is_for_lbp_alone_and_saw_no_labelled_set(verifier):
    (encoder,) = (each for each in verifier.card.provenance if each.part == "lbp_encoder")
    assert encoder.used_by == ["jb", "2d-jb", "bc", "fe", "fe-bc"]
    assert sources_of(encoder) <= COMMERCIAL


def test_the_terms_name_every_source(verifier):
    terms = (ROOT / "model_store/TERMS.md").read_text("utf-8")
    for origin in verifier.card.provenance:
        assert [name for name in (*origin.data, *origin.teachers) if name not in terms] == []


def test_a_bundle_without_a_record_is_told_by_its_files(release):
    origins = {each.part: each for each in Verifier(release.bundle).card.provenance}
    assert "MobileFaceNet" in origins["descriptor"].teachers
    assert origins["information"].shipped  # The default bundle judges its probes' damage.
    assert "LFW View 1 training people" in origins["methods"].data
