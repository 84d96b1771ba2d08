import numpy as np
import pytest

from gaussianface import Verifier
from gaussianface.challenges.rules.movement import REACH
from gaussianface.imaging import geometry
from gaussianface.imaging.decode import decode
from heads import FULL_TURN, head_frame, portrait, print_frame
from photos import ONE, STRANGER, TWO, orl_people
from research.networks.pose.examples import turn_of
from research.networks.pose.relief import Relief

SAMPLES = ONE, TWO, STRANGER


@pytest.fixture(scope="module")
def network(verifier):
    return verifier.observer.pose


def landmarks_of(verifier, pixels):
    return np.array([*verifier.detect(pixels)[0].landmarks.model_dump().values()])


@pytest.fixture(scope="module")
def pose_of(network, verifier):
    return lambda image: network.estimate(decode(image), landmarks_of(verifier, image))


def test_the_turn_of_real_heads_agrees_with_their_landmarks(network, verifier):
    pictures = [decode(path) for paths in [*orl_people(8).values()][:6] for path in paths]
    faces = [(each, landmarks_of(verifier, each)) for each in pictures]
    turns = np.array([(network.estimate(*face).turn, turn_of(face[1])) for face in faces])
    assert np.ptp(turns[:, 0]) > 0.35
    assert np.abs(turns[:, 0] - turns[:, 1]).mean() < 0.04


def test_a_turn_to_the_right_of_the_frame_is_positive(pose_of):
    right, rest, left = np.array(
        [[pose_of(head_frame(n * FULL_TURN, photo)).turn for photo in SAMPLES] for n in (-1, 0, 1)]
    )
    for turns in (left - rest, rest - right):
        assert turns.mean() > 0.24
        assert turns.min() > REACH


@pytest.mark.parametrize("shape", ["flat", "curved", "folded"])
def test_no_bend_of_a_print_changes_the_pose(pose_of, shape):
    angles = (-42, -28, 0, 28, 42)
    poses = [[pose_of(print_frame(each, photo, shape)) for each in angles] for photo in SAMPLES]
    turns, pitches = np.ptp(poses, axis=1).T
    assert turns.max() < 0.19
    assert pitches.mean() < 15


def test_a_folded_print_does_fool_the_landmarks(verifier):
    turns = [turn_of(landmarks_of(verifier, print_frame(each))) for each in (-42, 42)]
    assert turns[1] - turns[0] > 0.4


@pytest.mark.parametrize("photo", SAMPLES, ids=lambda path: path.stem)
def test_a_bowed_head_has_a_lower_pitch(pose_of, photo):
    bowed, _ = Relief().rotated(*portrait(photo), 35, sideways=False)
    assert -50 < pose_of(bowed).pitch - pose_of(portrait(photo)[0]).pitch < -20


def test_the_mirror_image_has_the_opposite_turn_and_the_same_pitch(network, verifier):
    pixels = decode(head_frame(28))
    landmarks = landmarks_of(verifier, pixels)
    turn, pitch = network.estimate(pixels, landmarks)
    mirrored = pixels[:, ::-1].copy(), geometry.mirror_landmarks(landmarks, pixels.shape[1])
    assert network.estimate(*mirrored) == (
        pytest.approx(-turn, abs=0.01),
        pytest.approx(pitch, abs=1),
    )


def test_light_and_roll_change_little(pose_of):
    pixels = decode(head_frame(28))
    for other in (pixels // 4, np.rot90(pixels).copy()):
        assert np.all(np.abs(np.subtract(pose_of(other), pose_of(pixels))) < (0.04, 5))


def test_the_landmarks_of_a_bundle_of_format_1_serve_as_well(network, pose_of, release):
    old = Verifier(release.bundle)
    for degrees in (-28, 0, 28):
        pixels = decode(head_frame(degrees))
        pose = network.estimate(pixels, landmarks_of(old, pixels))
        assert np.all(np.abs(np.subtract(pose, pose_of(pixels))) < (0.05, 6))
