"""Kills, full disks, damage and other runs cost at most the cells in progress."""

import errno
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from random import Random

import pytest
from clusters import rows_of
from fakes import RUNS, Parrot

import subbench
from subbench import SubbenchError

LOGGING = """
import os
import subbench
from fakes import *

class Logging(Parrot):
    def run(self, sample, test, seed):
        with open("trained.log", "a") as log:
            log.write(f"{seed}/{'/'.join(e.id for e in sample)} {os.getpid()}\\n")
        return super().run(sample, test, seed)

@subbench.hookimpl
def subbench_models():
    return [Logging("logging")]

@subbench.hookimpl
def subbench_datasets():
    return [Toy()]
"""
STUDY = ["run", "--axis", "answer_length", "--dataset", "toy", "--format", "json"]


@pytest.fixture
def start(install, tmp_path):
    install("logs", LOGGING)

    def run(*arguments):
        command = [sys.executable, "-m", "subbench", *STUDY, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return run


def trained(folder):
    return [line.split() for line in (folder / "trained.log").read_text().splitlines()]


@pytest.mark.parametrize("kills", [6, pytest.param(50, marks=pytest.mark.slow)])
@pytest.mark.integration
def test_a_study_killed_at_random_moments_ends_with_the_same_rows(start, tmp_path, kills):
    arguments, generator = ("--model", "logging", "--sizes", "10:30:5", "--seeds", str(2 * kills)), Random(0)
    for number in range(kills):
        with start(*arguments) as process:
            # From the plan on, the store is being written nearly all the time.
            next(line for line in process.stderr if line.startswith("[" if number % 3 else "toy:"))
            time.sleep(generator.uniform(0, 0.05))
            process.kill()
            assert process.wait() < 0
    resumed, work = rows_of(start(*arguments)), Counter(cell for cell, _ in trained(tmp_path))
    assert work.total() - len(work) <= kills
    assert resumed == rows_of(start(*arguments, "--out", "calm"))


@pytest.mark.parametrize("workers", ["1", "2"])
@pytest.mark.integration
def test_two_runs_at_once_share_the_work_and_train_no_cell_twice(start, tmp_path, workers):
    arguments = "--model", "logging:seconds=0.1", "--sizes", "10,20,30", "--seeds", "3", "--workers", workers
    first, second = map(rows_of, [start(*arguments), start(*arguments)])
    cells, processes = zip(*trained(tmp_path), strict=True)
    assert len(cells) == len(set(cells)) == 27
    assert len(set(processes)) > int(workers)
    assert first == second == rows_of(start(*arguments, "--out", "calm"))


@pytest.mark.integration
def test_a_cell_that_another_run_dies_on_is_taken_over(start):
    arguments = "--model", "logging:seconds=2", "--sizes", "10", "--seeds", "1", "--no-control"
    with start(*arguments) as first:
        next(line for line in first.stderr if line.startswith("toy:"))
        time.sleep(0.5)
        first.send_signal(19)  # Stopped, it keeps its claim.
        second = start(*arguments)
        assert any("Another run" in line for line in second.stderr)
        first.kill()
    assert {row["trained_on"] for row in rows_of(second)} == {"short", "long"}


@pytest.mark.parametrize("room", range(0, 24, 2))
def test_a_disk_that_fills_at_any_write_loses_no_finished_cell(study, tmp_path, monkeypatch, room):
    expected, sync, left = study(out=tmp_path / "calm").rows, os.fsync, iter(range(room))

    def filling(file):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(file)

    RUNS.clear()
    with monkeypatch.context() as patch, pytest.raises(SubbenchError, match="No space left.*Finished cells are kept"):
        patch.setattr(os, "fsync", filling)
        study()
    assert study().rows == expected
    assert len(RUNS) <= 4


@pytest.mark.parametrize(
    "damage", [lambda p: p.write_bytes(p.read_bytes()[:-9]), lambda p: p.write_bytes(b""), lambda p: p.unlink()]
)
@pytest.mark.parametrize(
    ("file", "cells"),
    [
        ("cells/*/text.parquet", 1),
        ("cells/*/facts.parquet", 1),
        ("cells/*/cell.json", 1),
        ("cells/*/scores/*", 0),
        ("tests/*/text.parquet", 0),
        ("partitions/*/test.parquet", 0),
    ],
)
def test_what_is_damaged_is_named_and_made_again(study, tmp_path, capsys, file, cells, damage):
    expected = study().rows
    damage(path := next((tmp_path / "store").glob(file)))
    named = path.exists() or "scores" not in file
    RUNS.clear()
    assert study().rows == expected
    assert len(RUNS) == cells
    assert not named or f"Can't read {path.parent}" in capsys.readouterr().err


@pytest.mark.parametrize("linked", ["cells", "studies", "tests", "cells/*/scores", "cells/*/text.parquet"])
def test_a_link_in_a_strangers_store_leads_nowhere(study, tmp_path, linked):
    study()
    shutil.move(path := next((tmp_path / "store").glob(linked)), private := tmp_path / "private")
    path.symlink_to(private)
    before = sorted(private.rglob("*"))
    with pytest.raises(SubbenchError, match="leads out of the store"):
        study(metric="predicted_length", seeds=2)
    assert sorted(private.rglob("*")) == before


def test_a_pipe_in_a_store_is_not_read(study, tmp_path):
    study()
    os.mkfifo(tmp_path / "store" / "studies" / "pipe.json")
    with pytest.raises(SubbenchError, match="no ordinary file"):
        subbench.leaderboard(tmp_path / "store")


def test_a_store_from_a_newer_release_is_refused_with_its_version(study, tmp_path):
    study()
    (tmp_path / "store" / "store.json").write_text('{"subbench_store": 7}')
    for opening in study, lambda: subbench.leaderboard(tmp_path / "store"):
        with pytest.raises(SubbenchError, match="has format 7.*Upgrade"):
            opening()


@dataclass(frozen=True)
class Paying(Parrot):
    openai_key: str = subbench.option("", "")


def test_no_token_reaches_a_store_or_the_output(study, tmp_path, monkeypatch, capsys, install):
    install("paying", "from test_faults import Paying\n@subbench.hookimpl\ndef subbench_models(): return [Paying()]")
    monkeypatch.setenv("HF_TOKEN", "hf_SECRET")
    said = [str(study(model=model)) for model in (Paying(openai_key="SECRET"), "parrot:openai_key=SECRET,seconds=0")]
    assert "SECRET" not in "".join([*said, *capsys.readouterr()])
    assert not [file for file in (tmp_path / "store").rglob("*") if file.is_file() and b"SECRET" in file.read_bytes()]
