"""A full or closed stdout or stderr gives no traceback, and never ends the training."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")

CHATTY = """
import os, sys
from dataclasses import dataclass

@dataclass(frozen=True)
class Chatty(Parrot):
    name: str = "chatty"

    def run(self, sample, test, seed):
        print("A plugin may print. " * 1000, flush=True)
        print("And warn.", file=sys.stderr)
        sys.stdout.buffer.write(b"And write bytes." * 1000)
        os.write(2, b"And so may its library.")
        return super().run(sample, test, seed)

@subbench.hookimpl
def subbench_models():
    return [Chatty()]

@subbench.hookimpl
def subbench_datasets():
    return [Toy()]
"""
STUDY = "run --axis answer_length --dataset toy --model chatty --sizes 10 --seeds 1"
ALL_STORED = "3 in the store, 0 to train"


@pytest.fixture
def shell(tmp_path, install):
    """Runs Python with a shell's redirections. In them, `{broken}` is a pipe whose reader has gone."""
    install("chatty", CHATTY)
    reader, writer = os.pipe()
    os.close(reader)

    def run(arguments, **environment):
        command = ["bash", "-c", f'"$0" {arguments.format(broken=writer)}', sys.executable]
        environment = os.environ | {"PYTHONUNBUFFERED": ""} | environment
        return subprocess.run(command, cwd=tmp_path, env=environment, pass_fds=[writer], capture_output=True, text=True)

    yield run
    os.close(writer)


@pytest.mark.parametrize("command", ["list", "list --format json", "--help", "--version", "plugin new mine", STUDY])
def test_a_full_stdout_is_a_clear_error(shell, command):
    process = shell(f"-m subbench {command} >/dev/full")
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    assert "Error: Can't write to stdout (No space left on device)" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize("command", ["list", "--help"])
@pytest.mark.parametrize("redirection", [">&{broken}", ">&-"])
def test_a_closed_stdout_is_no_error(shell, command, redirection):
    process = shell(f"-m subbench {command} {redirection}")
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("redirection", "status"),
    [(">&{broken} 2>&1", 0), ("2>/dev/full", 0), (">/dev/full 2>&1", 1), ("<&- >&- 2>&-", 0)],
)
@pytest.mark.integration
def test_every_cell_is_stored_whatever_happens_to_the_output(shell, workers, redirection, status):
    assert shell(f"-m subbench {STUDY} --workers {workers} {redirection}").returncode == status
    assert ALL_STORED in shell(f"-m subbench {STUDY} --dry-run").stdout


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.integration
def test_a_plugin_may_be_the_first_to_meet_a_full_stderr(shell, workers):
    process = shell(f"-m subbench {STUDY} --workers {workers} --quiet 2>/dev/full")
    assert process.returncode == 0
    assert process.stdout == shell(f"-m subbench {STUDY} --quiet").stdout


@pytest.mark.parametrize("redirection", [">&{broken} 2>&1", "2>/dev/full"])
@pytest.mark.integration
def test_a_script_trains_every_cell_too(shell, tmp_path, redirection):
    call = "subbench.run(axis='answer_length', dataset='toy', model='chatty', sizes=[10], seeds=1)"
    (tmp_path / "script.py").write_text(f"import subbench\n{call}\n")
    assert shell(f"script.py {redirection}").returncode == 0
    assert ALL_STORED in shell(f"-m subbench {STUDY} --dry-run").stdout


@pytest.mark.parametrize(("command", "status"), [("run --axis nothing", 1), ("run --nothing", 2)])
@pytest.mark.parametrize("redirection", [">&{broken} 2>&1", "2>/dev/full", "2>&-"])
def test_an_error_keeps_its_status_when_it_cannot_be_printed(shell, command, status, redirection):
    process = shell(f"-m subbench {command} {redirection}")
    assert (process.returncode, process.stdout) == (status, "")


def test_a_stdout_that_lacks_a_character_still_gets_the_results(shell):
    process = shell(f"-m subbench {STUDY}", PYTHONIOENCODING="ascii")
    assert process.returncode == 0
    assert "100.0" in process.stdout
