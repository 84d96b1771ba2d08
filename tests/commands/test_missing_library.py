"""A command whose extra is not installed says how to install it, before it does any work."""

import subprocess
import sys

import pytest

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "onnx", "sklearn", "torch"]))
import gaussianface.__main__
"""


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("train default --target . --out new", "train"),
        ("cross-validate fused --data .", "train"),
        ("evaluate --data . --report page.html", "train"),
        ("train-detector --people . --unlabelled . --backgrounds . --teacher a --out b", "network"),
    ],
)
def test_a_command_without_its_extra_says_how_to_get_it(tmp_path, command, extra):
    (tmp_path / "a").touch()
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.startswith("Error (system): This command needs ")
    assert f"pip install '.[{extra}]'" in result.stderr
    assert ("--build-arg TRAINING=true" in result.stderr) == (extra == "train")
