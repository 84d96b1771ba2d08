"""Faces that are refused today, and faces that an earlier release enrolled all the same."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from calls import enrol, verify
from gaussianface import Verifier
from gaussianface.imaging.decode import decode
from gaussianface.training.data.cameras import through_camera
from photos import ONE, STRANGER, TWO, encoded, orl_people
from servers import problem, serving

PEOPLE = list(orl_people(2).values())[:6]


def portrait(path):
    framed = ImageOps.expand(Image.open(path).convert("RGB"), 40, (50, 50, 50))
    return np.array(framed.resize((2 * framed.width, 2 * framed.height)))


def masked(path):
    outline = np.array([(172, 205), (245, 225), (225, 290), (120, 290), (100, 225)])
    return cv2.fillPoly(portrait(path), [outline], (160, 200, 220))


def grainy(path):
    soft = cv2.GaussianBlur(cv2.resize(portrait(path), (258, 288)), (0, 0), 1)
    return np.clip(soft + np.random.default_rng(0).normal(0, 30, (288, 258, 1)), 0, 255).astype(
        np.uint8
    )


@pytest.mark.parametrize("damage", [masked, grainy])
def test_format_1_denies_strangers_who_share_a_damage(release, damage):
    old = Verifier(release.bundle)
    reference, *probes = (damage(paths[0]) for paths in PEOPLE)
    verdicts = [old.verify(reference, each) for each in probes]
    high = [each for each in verdicts if each.score >= each.threshold]
    assert high
    assert not any(verdicts)
    assert all("low_information" in each.warnings for each in high)


def test_a_grainy_subject_of_format_1_admits_no_grainy_stranger(release, tmp_path):
    def png(pixels):
        return encoded(Image.fromarray(pixels))

    url = f"sqlite:///{tmp_path}/site.sqlite"
    with serving(tmp_path, database_url=url, model=release.folder / "shipped") as server:
        assert enrol(server, "grainy", png(grainy(PEOPLE[0][0]))).status_code == 201
        assert enrol(server, "clean", ONE).status_code == 201
    with serving(tmp_path, database_url=url) as server:
        tries = [verify(server, "grainy", png(grainy(paths[0]))).json() for paths in PEOPLE[1:5]]
        assert any(each["score"] >= each["threshold"] for each in tries)
        assert not any(each["match"] for each in tries)
        assert verify(server, "clean", TWO).json()["match"]


def test_a_face_from_far_above_warns_and_does_not_enrol(verifier, client):
    level = verifier.detect(STRANGER)[0]
    landmarks = np.array([point for _, point in level.landmarks])
    above = encoded(Image.fromarray(through_camera(decode(STRANGER), landmarks, 153)))
    steep = verifier.detect(above)[0]
    assert abs(level.quality.pitch) < 20
    assert "steep" not in level.warnings
    assert steep.quality.pitch < -35
    assert "steep" in steep.warnings
    refused = enrol(client, "from above", above)
    assert problem(refused)[:2] == (422, "poor_quality")
    assert "(steep)" in refused.json()["detail"]
