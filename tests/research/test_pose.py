import subprocess
import sys

import numpy as np
import pytest

from gaussianface.liveness.pose import PoseNetwork
from heads import UPRIGHT, portrait
from photos import ONE, ROOT, STRANGER, TWO
from research.networks.pose import examples
from research.networks.pose.paper import Paper


def mesh_around(landmarks, raised_degrees=0):
    """A flat mesh with the points that the labels read, turned about the line of its ears."""
    mesh = np.zeros((468, 3))
    mesh[:, :2] = middle = landmarks.mean(0)
    for group, point in zip(examples.MESH_LANDMARKS, landmarks, strict=True):
        mesh[group, :2] = point
    angle, down = np.radians(raised_degrees), mesh[:, 1] - middle[1]
    mesh[:, 1], mesh[:, 2] = middle[1] + down * np.cos(angle), -down * np.sin(angle)
    return mesh


def test_no_affine_map_changes_the_turn():
    landmarks = UPRIGHT + np.outer([0, 0, 1, 0, 0], [0.3, 0])
    assert examples.turn_of(landmarks) == pytest.approx(0.3)
    assert examples.turn_of(landmarks @ [[2, 0.4], [-0.7, 1.1]] + 5) == pytest.approx(0.3)


def test_a_chin_that_comes_towards_the_camera_raises_the_pitch():
    level, raised = (examples.pitch_of(mesh_around(UPRIGHT, each)) for each in (0, 20))
    assert raised - level == pytest.approx(20 * examples.NOD_GAIN)


def test_the_camera_shows_each_point_of_bent_paper_where_it_sees_it():
    rng = np.random.default_rng(0)
    papers = [Paper.draw(UPRIGHT[2], rng) for _ in range(100)]
    misses = [np.abs(each.shown(each.seen(UPRIGHT)) - UPRIGHT).max() for each in papers]
    assert np.quantile(misses, 0.95) < 0.01


def test_train_pose_labels_trains_exports_and_resumes(tmp_path, verifier):
    pytest.importorskip("torch")
    paths = [ONE, TWO, STRANGER]
    found = [[*verifier.detect(each)[0].landmarks.model_dump().values()] for each in paths]
    meshes = np.array([mesh_around(np.array(each)) for each in found])
    meshes[2] = np.nan
    np.savez(tmp_path / "meshes.npz", paths=[*map(str, paths)], meshes=meshes)
    out, steps = tmp_path / "run", []
    for hours in ("0.001", "0.0013"):
        # In a process of its own: the command turns off denormal numbers, which other tests need.
        command = [sys.executable, "-m", "research", "train-pose", tmp_path / "meshes.npz"]
        command += ["--out", out, "--hours", hours]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        steps.append(int(np.load(out / "pose.npz")["progress.steps"]))
    assert 0 < steps[0] < steps[1]
    assert np.isnan(np.load(out / "examples.npz")["poses"][:, 1]).tolist() == [False, False, True]
    assert np.isfinite(PoseNetwork((out / "pose.onnx").read_bytes()).estimate(*portrait())).all()
