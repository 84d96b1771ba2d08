import subprocess
import sys


def test_a_command_without_its_library_says_how_to_get_it(tmp_path):
    program = "import sys; sys.modules['sklearn'] = None; import gaussianface.__main__"
    arguments = ["train", "default", "--target", tmp_path, "--out", tmp_path / "new"]
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 2
    assert result.stderr.startswith("Error (system): This command needs sklearn")
    assert "--build-arg TRAINING=true" in result.stderr
