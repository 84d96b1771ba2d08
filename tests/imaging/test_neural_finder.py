"""The shipped detector and landmark network together."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.detector_network import DetectorNetwork
from gaussianface.legacy.dlib_finder.scanning_finder import ScanningFinder
from gaussianface.models.bundle import Bundle
from gaussianface.training.pretrained import shipped_predictor
from photos import ONE, STRANGER, orl_people
from research.networks.detector import pages

PORTRAIT = Image.open(STRANGER).convert("RGB")


@pytest.fixture(scope="module")
def finder():
    return Bundle.load().pipeline.finder()


@pytest.fixture(scope="module")
def upright():
    """The portrait's face, as HOG and the shape predictor place it."""
    return ScanningFinder(shipped_predictor()).find(np.asarray(PORTRAIT))[0]


def misplacement(landmarks, expected):
    """In widths of the face."""
    return np.linalg.norm(landmarks - expected.landmarks, axis=1).mean() / expected.side


@pytest.mark.parametrize("degrees", range(0, 360, 45))
@pytest.mark.parametrize("scale", [0.6, 2.5])
def test_landmarks_follow_any_turn_and_size(finder, upright, degrees, scale):
    sized = ImageOps.scale(PORTRAIT, scale)
    turned = sized.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="grey")
    (face,) = finder.find(np.asarray(turned))
    centres = np.divide([turned.size, PORTRAIT.size], 2)
    back = geometry.transform(
        geometry.similarity_matrix(1 / scale, degrees, *centres), face.landmarks
    )
    assert misplacement(back, upright) < 0.04


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_face_is_found_though_the_detector_mistakes_its_roll(
    finder, upright, degrees, monkeypatch
):
    turn = geometry.similarity_matrix(1, degrees, upright.centre, upright.centre)
    mistaken = DetectedFace(geometry.transform(turn, upright.landmarks), score=1.0)
    monkeypatch.setattr(DetectorNetwork, "candidates", lambda *_, **__: [mistaken])
    (face,) = finder.find(np.asarray(PORTRAIT))
    assert misplacement(face.landmarks, upright) < 0.04


@pytest.mark.parametrize("reach", [0.36, 0.45, 0.6])
def test_a_tight_crop_is_found(finder, upright, reach):
    corner, side = (upright.centre - reach * upright.side).round(), round(2 * reach * upright.side)
    crop = PORTRAIT.crop((*corner, *(corner + side))).resize((400, 400))
    (face,) = finder.find(np.asarray(crop))
    assert misplacement(face.landmarks * side / 400 + corner, upright) < 0.06


def test_a_face_that_the_first_scan_misses_is_found_at_a_coarser_scale(finder):
    portrait = np.asarray(ImageOps.scale(Image.open(ONE).convert("RGB"), 2.2))
    grain = np.random.default_rng(0).normal(0, 85, (*portrait.shape[:2], 1))
    grainy = (0.6 * portrait + grain).clip(0, 255).astype(np.uint8)
    assert not finder.find_in_crop(grainy)
    (face,), (clean,) = finder.find(grainy), finder.find(portrait)
    assert misplacement(face.landmarks, clean) < 0.1


def test_a_mask_is_seen_and_the_eyes_stay_in_place(finder, upright):
    masked = PORTRAIT.copy()
    x, y = upright.landmarks[2]
    ImageDraw.Draw(masked).ellipse((x - 42, y - 10, x + 42, y + 55), "lightblue")
    (bare,), (covered,) = (finder.find(np.asarray(each)) for each in (PORTRAIT, masked))
    assert bare.occlusion < 0.3 < 0.7 < covered.occlusion
    assert covered.landmarks[:2] == pytest.approx(upright.landmarks[:2], abs=0.04 * upright.side)


def test_a_bystander_is_found_after_the_nearer_face(finder):
    frame = Image.new("RGB", (1280, 720), "grey")
    frame.paste(ImageOps.scale(PORTRAIT, 2.2), (0, 0))
    frame.paste(Image.open(ONE), (1000, 100))
    near, far = finder.find(np.asarray(frame))
    assert near.centre[0] < 616 < 1000 < far.centre[0]


@pytest.mark.parametrize("scale", [0.7, 0.8, 0.9])
def test_two_people_cheek_to_cheek_are_both_found(finder, scale):
    """At every offset against the detector's cells, of which such faces fill neighbouring ones."""
    left, right = (
        ImageOps.scale(Image.open(paths[0]).convert("RGB").crop((8, 0, 84, 112)), scale)
        for paths in [*orl_people(4).values()][:2]
    )
    for shift in range(0, 32, 4):
        frame = Image.new("RGB", (250, 250), "grey")
        frame.paste(left, (40 + shift, 60))
        frame.paste(right, (40 + shift + left.width, 60 + shift // 2))
        assert len(finder.find(np.asarray(frame))) == 2, shift


def test_a_distant_face_in_a_door_cameras_frame_is_found(finder):
    frame = Image.new("RGB", (1920, 1080), "grey")
    frame.paste(ImageOps.scale(PORTRAIT, 0.5), (1500, 200))
    assert len(finder.find(np.asarray(frame))) == 1


def test_everyone_from_an_unseen_camera_is_found_once(finder):
    photos = (Image.open(paths[0]).convert("RGB") for paths in orl_people(1).values())
    assert {len(finder.find(np.asarray(each))) for each in photos} == {1}


@pytest.mark.parametrize("turns", range(4))
def test_text_is_no_face(finder, turns):
    rng = np.random.default_rng([2**31, turns])
    assert not any(finder.find(np.rot90(pages.page(rng), turns).copy()) for _ in range(3))


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (640, 480)])
def test_noise_of_any_shape_is_no_face(finder, size):
    assert (
        finder.find(np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)) == []
    )
