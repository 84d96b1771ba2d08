from calls import enrol
from challenging import turning
from photos import STRANGER, TWO
from servers import serving
from tinted_prints import model_folder


def test_a_subject_of_the_first_releases_bundle_is_verified_and_found(release, tmp_path):
    settings = {"encryption_key": "k" * 32, "require_liveness": True}
    settings["liveness_model"] = model_folder(tmp_path / "model")
    with serving(tmp_path, model=release.folder / "shipped", **settings) as old:
        enrol(old, "ada", TWO)
        assert turning(old, subject_id="ada").look_both_ways()["passed"]
    with serving(tmp_path, **settings) as server:
        assert turning(server, subject_id="ada").look_both_ways(STRANGER)["passed"] is False
        for fields in ({"subject_id": "ada"}, {"search": True}):
            outcome = turning(server, **fields).look_both_ways()
            assert (outcome["passed"], outcome["subject_id"]) == (True, "ada")
            assert outcome["verdict"]["model"] == release.bundle.manifest.id
        twin = turning(server, subject_id="twin", enrol=True).look_both_ways()
        assert twin["enrolment"]["also_enrolled_as"] == "ada"
