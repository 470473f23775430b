"""The command line prints results to stdout, and refuses bad input in one line."""

import csv
import json
import signal
import socket
import subprocess
import sys

import pytest

TOYS = """
@subbench.hookimpl
def subbench_models():
    return [Parrot()]

@subbench.hookimpl
def subbench_datasets():
    return [Toy()]
"""
STUDY = ("run", "--axis", "answer_length", "--dataset", "toy", "--sizes", "10", "--seeds", "1")


@pytest.fixture(autouse=True)
def toys(install):
    install("toys", TOYS)


@pytest.fixture
def no_network(tmp_path):
    """The hub is a port of ours that refuses connections, and nothing is cached."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path / "hf"), "SUBBENCH_DATA": "", "NO_PROXY": "127.0.0.1"}


def assert_refused(process, *phrases):
    assert process.returncode == 1
    assert process.stdout == ""
    assert "Traceback" not in process.stderr
    assert all(phrase in process.stderr.splitlines()[-1] for phrase in phrases), process.stderr


@pytest.mark.parametrize("command", ["--help", "list"])
def test_help_and_list_import_nothing_heavy(cli, command):
    process = cli(command, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in process.stderr.splitlines()}
    assert process.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "datasets", "pandas", "pyarrow", "numpy", "matplotlib"}


def test_json_and_csv_have_the_same_rows_and_nothing_else(cli):
    rows = json.loads(cli(*STUDY, "--model", "parrot", "--format", "json").stdout)
    lines = cli(*STUDY, "--model", "parrot", "--format", "csv").stdout.splitlines()
    assert len(rows) == 18
    assert list(csv.DictReader(lines)) == [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows]


def test_the_plan_goes_to_stderr_and_the_matrix_to_stdout(cli):
    process = cli(*STUDY, "--model", "parrot", "--no-control")
    assert process.stderr.startswith("Plan")
    printed = " ".join(process.stdout.split())
    assert "10 short 100.0 50.0 80.0 1 [39.4, 100.0] ±50.0 [47.8, 100.0] long" in printed
    assert "f1 10 100.0 50.0 50.0 none yet [38.1, 100.0] ±43.8 [-47.9, 100.0]" in printed
    assert "\x1b" not in process.stdout + process.stderr


def test_a_misspelt_axis_gets_the_nearest_name(cli):
    assert_refused(cli("run", "--axis", "answer_lenght", "--model", "parrot"), "Did you mean 'answer_length'")


def test_a_size_that_is_too_large_gets_the_largest_that_fits(cli):
    assert_refused(
        cli("run", "--axis", "answer_length", "--dataset", "toy", "--model", "parrot", "--sizes", "50"), "--sizes 40"
    )


def test_a_model_folder_that_does_not_exist_is_named(cli):
    assert_refused(cli(*STUDY, "--model", "./nowhere"), "'./nowhere' is no folder")


def test_a_model_that_needs_the_network_says_so(cli, no_network):
    assert_refused(cli(*STUDY, "--model", "bert-base-uncased", **no_network), "'bert-base-uncased'", "network")


def test_a_dataset_that_needs_the_network_says_so(cli, no_network):
    process = cli("run", "--axis", "answer_length", "--model", "parrot", **no_network)
    assert_refused(process, "rajpurkar/squad", "network", "SUBBENCH_DATA")


def test_a_failed_cell_gives_the_other_rows_and_a_failing_exit(cli):
    process = cli(*STUDY, "--model", "parrot:on_long=raise", "--no-control", "--format", "json")
    assert process.returncode == 1
    assert {row["trained_on"] for row in json.loads(process.stdout)} == {"short"}


@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.integration
def test_ctrl_c_keeps_finished_cells_and_prints_them(cli, tmp_path, workers):
    arguments = [*STUDY, "--model", "parrot:on_long=hang", "--no-control", "--workers", workers]
    with subprocess.Popen(
        [sys.executable, "-m", "subbench", *arguments, "--format", "json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as process:
        next(line for line in process.stderr if line.startswith("[1/2]"))
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=20)
    assert process.returncode == 130
    assert {row["trained_on"] for row in json.loads(stdout)} == {"short"}
    assert "Traceback" not in stderr
    assert "1 in the store, 1 to train" in cli(*arguments, "--dry-run").stdout
