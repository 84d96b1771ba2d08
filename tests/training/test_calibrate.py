"""`calibrate`, and serving what it writes."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from calls import enrol, identify, listed, verify
from gaussianface import GaussianFaceError, Verifier
from gaussianface.liveness.model import LivenessModel
from gaussianface.methods.base import compare_pairs
from gaussianface.models.bundle import Bundle
from gaussianface.training.calibrate import calibrate_bundle
from gaussianface.training.data.datasets import read_people_folders
from gaussianface.training.data.pairs import impostor_pairs
from gaussianface.training.measure.scoring import templates_of
from photos import ONE, TWO, behind_a_reflection
from servers import run, serving


@pytest.fixture(scope="module")
def site(folders, verifier, tmp_path_factory):
    """The default bundle, calibrated for a camera that makes strangers look alike."""
    out = tmp_path_factory.mktemp("calibrated") / "studio"
    photos = shutil.copytree(folders / "target", out.with_name("photos"))
    for path in photos.glob("*/*"):
        path.write_bytes(behind_a_reflection(verifier, path))
    result = run("calibrate", "--data", photos, "--out", out)
    assert result.returncode == 0, result.stderr
    assert "Asked 0.001. Before: false matches" in result.stdout
    assert result.stdout.startswith("fused, ")
    assert "A search of 16 people, asked 0.001. After: misses" in result.stdout
    return out


@pytest.fixture(scope="module")
def fused_only():
    bundle = Bundle.load()
    return replace(bundle, methods={"fused": bundle.methods["fused"]})


def test_the_rate_holds_for_the_cameras_other_people(folders, pretrained, second_release, tmp_path):
    """Over several halvings of the people, since among so few one pair of look-alikes decides."""
    # A new camera misleads this method of the earlier bundle most. Today's holds its rate on ORL.
    shipped, name = Bundle.load(second_release.folder / "shipped"), "2d-jb"
    method = shipped.methods[name]
    base = replace(
        shipped,
        manifest=shipped.manifest.model_copy(update={"default_method": name}),
        methods={name: method},
    )
    people, rng, rates = sorted(folders.glob("*/*")), np.random.default_rng(0), []
    for run_folder in (tmp_path / str(number) for number in range(5)):
        for place, person in enumerate(rng.permutation(people)):
            shutil.copytree(person, run_folder / ("site", "others")[place % 2] / person.name)
        figures = calibrate_bundle(base, run_folder / "site", None, run_folder / "out").validation
        others = read_people_folders(run_folder / "others")
        faces = pretrained.extractor.extract(others, method.needs)
        pairs = impostor_pairs(faces.person_numbers, 10**6, None)
        scores = compare_pairs(method, templates_of(method, faces), pairs).score
        thresholds = (figures[name][when]["0.01"]["threshold"] for when in ("before", "at_fmr"))
        rates.append([(scores >= each).mean() for each in thresholds])
    was, now = np.mean(rates, axis=0)
    assert now <= 2e-2 < was


def test_no_rate_is_lost_and_no_threshold_loosened(site):
    before, after = Bundle.load(), Bundle.load(site)
    for name, calibration in after.curves.items():
        assert calibration.min_fmr == before.curves[name].min_fmr
        assert all(calibration.thresholds >= before.curves[name].thresholds)


def test_nobody_enrols_again_and_the_thresholds_outlast_an_upgrade(site, release, tmp_path):
    card = Verifier.load(site).card
    with serving(tmp_path) as server:
        enrol(server, "1042", ONE)
        first = verify(server, "1042", TWO).json()
    assert (card.format, card.calibrated_from) == (4, first["model"])

    expected = first["score"], card.id, card.details["fused"].thresholds["0.001"]
    assert expected[2] > first["threshold"]
    for model, outdated in [(site, []), (release.folder / "trained", ["1042"])]:
        with serving(tmp_path, model=model) as server:
            assert listed(server, needs_reenrolment=True) == outdated
            for reply in (verify(server, "1042", TWO).json(), identify(server, TWO).json()):
                assert (reply["score"], reply["model"], reply["threshold"]) == expected


def test_only_a_deliberate_act_drops_a_calibration(site, second_release, tmp_path):
    def thresholds(server):
        files = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}
        pair, card = server.post("/v1/verify", files=files).json(), server.get("/v1/model").json()
        subject = verify(server, "1042", TWO).json()
        assert subject["model"] == pair["model"] == card["id"]
        return {pair["threshold"], subject["threshold"]}, card["liveness_threshold"], card["id"]

    released = LivenessModel.load(second_release.folder / "liveness")
    released.save(liveness := tmp_path / "liveness", threshold=0.999)
    released.save(as_shipped := tmp_path / "as-shipped", threshold=0.977763404119328)
    with serving(tmp_path / "first", model=site, liveness_model=liveness) as server:
        enrol(server, "1042", ONE)
        calibrated = thresholds(server)
        assert server.delete("/v1/calibration").status_code == 422
        (folder := tmp_path / "staff").mkdir()
        shutil.copy(ONE, folder / "1042.jpg")
        assert "Already enrolled: 1" in run("enrol", folder, "--url", server.url).stdout
    backup = tmp_path / "backup"
    assert run("export", backup, data_dir=tmp_path / "first/data").returncode == 0
    assert run("import", backup, data_dir=tmp_path / "data").returncode == 0

    with serving(tmp_path, liveness_model=as_shipped) as server:
        assert listed(server, needs_reenrolment=True) == []
        assert thresholds(server) == calibrated
        assert server.delete("/v1/calibration").status_code == 204
        (plain,), liveness_threshold, model = thresholds(server)
    assert plain < min(calibrated[0])
    assert (liveness_threshold, model) == (0.977763404119328, Bundle.load().id)


def test_references_are_paired_with_the_cameras_photos_only(fused_only, folders, tmp_path):
    (badges := tmp_path / "badges").mkdir()
    camera = shutil.copytree(folders / "target", tmp_path / "camera")
    for person in camera.iterdir():
        Image.open(photo := min(person.iterdir())).save(badges / f"{person.name}.JPG")
        photo.unlink()
    photos = len([*camera.glob("*/*")])
    figures = calibrate_bundle(fused_only, camera, badges, tmp_path / "a").validation["fused"]
    assert (figures["genuine_pairs"], figures["impostor_pairs"]) == (photos, 15 * photos)
    with pytest.raises(GaussianFaceError, match="Name each person alike"):
        calibrate_bundle(fused_only, folders / "source", badges, tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_one_person_under_two_names_is_pointed_out_and_raises_no_threshold(
    fused_only, folders, tmp_path, capsys
):
    camera = shutil.copytree(folders / "target", tmp_path / "camera")
    (camera / "visitor").mkdir()
    for photo in sorted((person := min(camera.iterdir())).iterdir())[::2]:
        photo.rename(camera / "visitor" / photo.name)
    alone, twice = (
        calibrate_bundle(fused_only, photos, None, tmp_path / name).validation["fused"]["at_fmr"]
        for name, photos in {"alone": folders / "target", "twice": camera}.items()
    )
    assert twice["0.0001"]["threshold"] == pytest.approx(alone["0.0001"]["threshold"], abs=0.5)
    warnings = [line for line in capsys.readouterr().err.splitlines() if "one person" in line]
    assert [line.split(" look")[0] for line in warnings] == [f"Warning: {person.name} and visitor"]
