"""Several worker processes share this machine, and the death of one costs only its cell."""

import json
import os
import signal
import time
from dataclasses import dataclass

import psutil
import pytest
from clusters import Lab, logged, until
from fake_gpus import THREE_CARDS, install_gpu_tools
from fakes import Parrot

import subbench
from subbench import monitor


@dataclass(frozen=True)
class Witness(Parrot):
    def run(self, sample, test, seed):
        monitor.record(gpu=os.environ.get("CUDA_VISIBLE_DEVICES"))
        return super().run(sample, test, seed)


@pytest.fixture
def three_gpus(tmp_path, monkeypatch):
    install_gpu_tools(tmp_path, monkeypatch, nvidia=THREE_CARDS)


@pytest.mark.parametrize(("workers", "processes"), [({}, 2), ({"workers": 4}, 4)])
def test_each_visible_gpu_gets_its_workers_and_the_cores_are_shared(
    three_gpus, monkeypatch, study, tmp_path, workers, processes
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    study(model=Witness(), seeds=2, **workers)
    cells = [json.loads(file.read_text()) for file in (tmp_path / "store").glob("cells/*/cell.json")]
    placed = {cell["process"]: cell["gpu"] for cell in cells}
    assert sorted(placed.values()) == ["0"] * (processes // 2) + ["2"] * (processes // 2)
    assert all(int(cell["threads"]) * processes <= max(processes, os.cpu_count()) for cell in cells)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.integration
def test_no_worker_outlives_its_driver(tmp_path, stop):
    with Lab(tmp_path).start("--model", "slow:seconds=60,log=log", "--workers", "2") as driver:
        until(lambda: len(logged(tmp_path / "log")) == 2)
        workers = [psutil.Process(int(process)) for _, _, process in logged(tmp_path / "log")]
        driver.send_signal(stop)
        until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers), 10)


@pytest.mark.slow
def test_one_worker_and_two_give_the_same_rows_with_little_overhead(tmp_path):
    lab = Lab(tmp_path)
    models = lab.real_models()
    assert lab.rows(*models, "--workers", "2") == lab.rows(*models, "--out", "one")
    for workers in "12":
        seconds, megabytes = lab.overhead("--workers", workers, "--out", f"trivial-{workers}")
        assert seconds < 0.05
        assert megabytes < 30


@dataclass(frozen=True)
class Forking(Parrot):
    def run(self, sample, test, seed):
        if not os.fork():
            time.sleep(8)
        os._exit(3)


@pytest.mark.integration
def test_a_workers_death_is_seen_while_a_child_of_it_lives(study):
    start = time.monotonic()
    with pytest.raises(subbench.StudyFailed, match="exit code 3"):
        study(model=Forking(), workers=2, control=False)
    assert time.monotonic() - start < 8


class Unreadable(Parrot):
    def __reduce__(self):
        return int, (self.name,)


def test_a_model_that_a_worker_cannot_read_costs_only_its_own_cells(study):
    with pytest.raises(subbench.StudyFailed, match="4 of 6 cells failed.*can't be sent") as raised:
        study(model=[Unreadable("one"), Unreadable("two"), Parrot()], workers=2, control=False)
    assert {row["model"] for row in raised.value.results.rows} == {"parrot"}
