"""`scripts/gpu` runs its parts in order of worth, and goes on past one that fails."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def run_script(tmp_path):
    """Return a function that runs a copy of the script, with a Python that prints its arguments and fails as pytest."""
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(Path(__file__).parents[2] / "scripts" / "gpu", tmp_path / "scripts")
    python = tmp_path / "python"
    python.write_text('#!/bin/sh\necho "$@"\n[ "$2" != pytest ]\n')
    python.chmod(0o755)
    environment = os.environ | {"PYTHON": str(python)}
    return lambda *parts: subprocess.run([script, *parts], env=environment, capture_output=True, text=True)


def test_the_parts_after_a_failure_still_run(run_script):
    process = run_script()
    commands = [line for line in process.stdout.splitlines() if line.startswith("-m")]
    expected = ["pytest", "--part steps", "subbench run", "--setup tuned subbench", "--workers 2"]
    assert all(words in command for words, command in zip(expected, commands, strict=True))
    assert (process.returncode, process.stderr) == (1, "These parts failed: tests.\n")


def test_parts_can_be_chosen_and_an_unknown_one_is_refused_first(run_script):
    assert run_script("steps", "real").returncode == 0
    process = run_script("steps", "nothing")
    assert (process.returncode, process.stdout) == (2, "")
