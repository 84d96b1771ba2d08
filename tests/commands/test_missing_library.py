"""A command whose extra is not installed says how to install it, before it does any work."""

import os
import subprocess
import sys

import pytest

from photos import ROOT

WITHOUT_EXTRAS = """
import runpy, sys
sys.modules.update(dict.fromkeys(["matplotlib", "onnx", "sklearn", "torch"]))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("gaussianface train default --target . --out new", "train"),
        ("gaussianface cross-validate fused --data .", "train"),
        ("gaussianface evaluate --data . --report page.html", "train"),
        ("research train-pose a --out b", "network"),
    ],
)
def test_a_command_without_its_extra_says_how_to_get_it(tmp_path, command, extra):
    (tmp_path / "a").touch()
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *command.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "app")])},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.startswith("Error (system): This command needs ")
    assert f"pip install '.[{extra}]'" in result.stderr
    assert ("--build-arg TRAINING=true" in result.stderr) == (extra == "train")
