"""The labeller's geometry. A stand-in for MediaPipe's mesh reads coloured dots."""

import math

import cv2
import numpy as np
import pytest

from heads import UPRIGHT
from research.tools import label_faces
from research.tools.label_faces import View, label, pitch_of


def mesh_around(landmarks, raised_degrees=0):
    """A flat mesh with the points that the labels read, turned about the line of its ears."""
    mesh = np.zeros((468, 3))
    mesh[:, :2] = middle = landmarks.mean(0)
    mesh[:2, :2] += np.outer([-1, 1], [1.2, 1.2]) * math.dist(*landmarks[:2])
    for group, point in zip(label_faces.LANDMARKS, landmarks, strict=True):
        mesh[group, :2] = point
    angle, down = np.radians(raised_degrees), mesh[:, 1] - middle[1]
    mesh[:, 1], mesh[:, 2] = middle[1] + down * np.cos(angle), -down * np.sin(angle)
    return mesh


def dots_mesher(log_odds):
    """Eyes are red, the nose is green and the corners of the mouth are blue."""

    def mesher(picture):
        found = []
        for plane in np.moveaxis(picture, 2, 0):
            *_, centres = cv2.connectedComponentsWithStats((plane > 0.5).astype(np.uint8))
            found += sorted(centres[1:].tolist())
        return mesh_around(np.array(found) + 0.5), np.array(log_odds)

    return mesher


LANDMARKS = np.array([(120, 100), (180, 110), (155, 140), (115, 165), (165, 172)])


def labelled(log_odds, detection):
    pixels = np.zeros((300, 300, 3), np.uint8)
    for point, channel in zip(LANDMARKS.tolist(), (0, 0, 1, 2, 2), strict=True):
        cv2.circle(pixels, point, 7, (255 * np.eye(3)[channel]).tolist(), -1)
    return label(dots_mesher(log_odds), pixels, View(np.array([140.0, 130.0]), 240), detection)


def test_landmarks_come_back_in_the_photos_pixels_and_in_order():
    assert labelled(9, math.inf)["landmarks"] == pytest.approx(LANDMARKS + 0.5, abs=0.3)


@pytest.mark.parametrize(
    ("log_odds", "detection", "grade"),
    [(9, 2, "exact"), (-4, math.inf, "rough"), (-4, 2, "doubtful"), (9, -0.5, "doubtful")],
)
def test_a_face_that_is_not_known_to_be_there_needs_both_networks(log_odds, detection, grade):
    assert labelled(log_odds, detection)["grade"] == grade


def test_a_chin_that_comes_towards_the_camera_raises_the_pitch():
    level, raised = (pitch_of(mesh_around(UPRIGHT, each)) for each in (0, 20))
    assert raised - level == pytest.approx(20 * label_faces.NOD_GAIN)
