"""Setting a site's own threshold."""

import numpy as np
import pytest
from typer.testing import CliRunner

from gaussianface.commands.cli import app
from gaussianface.liveness.calibration import threshold_accepting, threshold_refusing
from gaussianface.liveness.model import LivenessModel
from photos import TWO, blank
from tinted_prints import model_folder, printed


def test_new_live_faces_are_refused_as_often_as_asked():
    rng = np.random.default_rng(0)
    # Scores are uniform, so a threshold is also the share that it refuses.
    thresholds = [threshold_refusing(rng.random(39), 0.1) for _ in range(2000)]
    assert np.mean(thresholds) == pytest.approx(0.1, abs=0.004)


@pytest.mark.parametrize(("share", "passing"), [(0, 0), (0.2, 1), (0.4, 1), (0.6, 3)])
def test_tied_attacks_are_stopped_together(share, passing):
    attacks = np.array([0.9, 0.5, 0.5, 0.2, 0.1])
    assert np.sum(attacks >= threshold_accepting(attacks, share)) == passing


@pytest.fixture
def calibrate(tmp_path):
    """Runs the command on a camera so green that the model refuses everybody."""

    def calibrate(live, attacks=()):
        arguments = ["--liveness-model", model_folder(tmp_path / "model"), "--refuse", 0.2]
        for name, tints in {"live": live, "attacks": attacks}.items():
            if tints:
                (folder := tmp_path / name / "monday").mkdir(parents=True)
                (folder / "empty.png").write_bytes(blank())
                for tint in tints:
                    (folder / f"{tint}.PNG").write_bytes(printed(TWO, tint))
                arguments += [f"--{name}", folder.parent]
        arguments += ["--out", tmp_path / "site"]
        return CliRunner().invoke(app, ["calibrate-liveness", *map(str, arguments)])

    return calibrate


def test_a_sites_threshold_lets_its_people_in_and_keeps_prints_out(calibrate, tmp_path):
    result = calibrate(range(12, 21), [30, 40])
    before, after, _ = result.stdout.splitlines()
    assert "refused: 9 of 9 (100.0%); attacks accepted: 0 of 2" in before
    assert "refused: 1 of 9 (11.1%); attacks accepted: 0 of 2" in after
    assert result.stderr.count("Left out (no_face)") == 2
    assert f"{LivenessModel.load(tmp_path / 'site').recipe.threshold:.6g};" in after


def test_attacks_that_would_pass_raise_the_threshold(calibrate):
    result = calibrate(range(12, 21), [16, 40])
    assert "refused: 5 of 9 (55.6%); attacks accepted: 0 of 2" in result.stdout
    assert "to stop these attacks" in result.stderr


def test_without_attacks_a_laxer_threshold_is_flagged(calibrate):
    result = calibrate(range(12, 16))
    assert "attacks accepted: not measured" in result.stdout
    assert "laxer" in result.stderr


def test_too_few_photos_set_nothing(calibrate, tmp_path):
    result = calibrate([12, 13, 14])
    assert (result.exit_code, (tmp_path / "site").exists()) == (2, False)
    assert "at least 4" in result.stderr
