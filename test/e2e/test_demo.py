"""make demo, through its shortest story."""

import os
import subprocess
import sys

from harness.control_plane import ROOT


def test_a_story_plays_to_its_end_and_leaves_nothing_behind(tmp_path):
    command = [sys.executable, ROOT / "hack/demo.py", "replaced"]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "scaled from 2 to 0" in done.stdout and "Replaced" in done.stdout
    assert not list(tmp_path.iterdir())
