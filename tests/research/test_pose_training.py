import json
import subprocess
import sys

import numpy as np
import pytest

from gaussianface.liveness.pose import PoseNetwork
from heads import portrait
from photos import ONE, ROOT, STRANGER, TWO


def test_train_pose_labels_trains_exports_and_resumes(tmp_path, verifier):
    pytest.importorskip("torch")
    paths = [ONE, TWO, STRANGER]
    found = [[*verifier.detect(each)[0].landmarks.model_dump().values()] for each in paths]
    faces = zip(paths, found, ("exact", "exact", "rough"), strict=True)
    labels = {str(path): [{"landmarks": at, "grade": grade}] for path, at, grade in faces}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    out, steps = tmp_path / "run", []
    for hours in ("0.001", "0.0013"):
        # In a process of its own: the command turns off denormal numbers, which other tests need.
        command = [sys.executable, "-m", "research", "train-pose", tmp_path / "labels.json"]
        command += ["--out", out, "--hours", hours]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        steps.append(int(np.load(out / "pose.npz")["progress.steps"]))
    assert 0 < steps[0] < steps[1]
    assert np.isnan(np.load(out / "examples.npz")["poses"][:, 1]).tolist() == [False, False, True]
    assert np.isfinite(PoseNetwork((out / "pose.onnx").read_bytes()).estimate(*portrait())).all()
