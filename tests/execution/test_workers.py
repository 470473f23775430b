"""Several workers on one machine, and one cell across a launcher's processes."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from clusters import Lab, install_elsewhere, logged, rows_of, until
from fakes import Parrot, Toy

import subbench
from subbench import SubbenchError, monitor, testing
from subbench.builtin.executors import gpus

TORCHRUN = Path(__file__).parents[1] / "training" / "loopback_torchrun.py"


@dataclass(frozen=True)
class Witness(Parrot):
    def run(self, sample, test, seed):
        monitor.record(gpu=os.environ.get("CUDA_VISIBLE_DEVICES"))
        return super().run(sample, test, seed)


@pytest.fixture
def three_gpus(tmp_path, monkeypatch):
    listing = "".join(f"echo 'GPU {n}: NVIDIA A100 (UUID: GPU-{n}a-ff)'\n" for n in range(3))
    (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{listing}")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("visible", "found"),
    [
        (None, ["GPU-0a-ff", "GPU-1a-ff", "GPU-2a-ff"]),
        ("2,0", ["2", "0"]),
        ("", []),
        ("-1", []),
        ("1,5,0", ["1"]),
        ("GPU-2a", ["GPU-2a"]),
    ],
)
def test_cuda_visible_devices_is_obeyed(three_gpus, monkeypatch, visible, found):
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpus.visible_gpus() == found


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


@dataclass(frozen=True)
class Recorder:
    seen: list
    name: str = "recorder"
    workers: int = 2

    def map(self, tasks, data, watch):
        data = pickle.loads(content := pickle.dumps(data))
        self.seen.extend([len(content), *((task.seed, len(data[task.sample])) for task in tasks)])
        return (subbench.Worker().run(task, data) for task in tasks)


@pytest.mark.parametrize(
    ("seeds", "order"), [(1, [10, 10, 30, 30, 20, 20]), (2, [10, 10, 20, 20, 30, 30, 30, 30, 20, 20, 10, 10])]
)
def test_with_several_workers_small_cells_lead_and_the_longest_are_not_last(study, seeds, order):
    study(executor=Recorder(seen := []), sizes=[10, 20, 30], seeds=seeds, control=False)
    assert [size for _, size in seen[1:]] == order


def test_the_data_travels_with_each_example_once(study, tmp_path):
    rows = study(executor=Recorder(seen := []), sizes="1:40:1").rows
    assert seen[0] < 2 * len(pickle.dumps(Toy()))
    assert rows == study(sizes="1:40:1", out=tmp_path / "plain").rows


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_driver(tmp_path, stop):
    with Lab(tmp_path).start("--model", "slow:seconds=60,log=log", "--workers", "2") as driver:
        until(lambda: len(logged(tmp_path / "log")) == 2)
        workers = [psutil.Process(int(process)) for _, _, process in logged(tmp_path / "log")]
        driver.send_signal(stop)
        until(lambda: not any(one.is_running() and one.status() != "zombie" for one in workers), 10)


def test_a_worker_with_another_version_of_a_plugin_or_none_is_named(tmp_path, monkeypatch):
    needs = {"far": {"version": "1.0", "module": "far", "source": "0"}}
    with pytest.raises(SubbenchError, match="lacks the plugin 'far'. Install far 1.0"):
        subbench.check_needs(needs)
    for version, fault in ("2.0", "has version 2.0 of 'far'"), ("1.0", "other source code for the plugin 'far'"):
        monkeypatch.syspath_prepend(install_elsewhere(tmp_path / version, version))
        with pytest.raises(SubbenchError, match=fault):
            subbench.check_needs(needs)
    del sys.modules["far"]


@pytest.mark.slow
def test_one_worker_and_two_give_the_same_rows_with_little_overhead(tmp_path):
    lab = Lab(tmp_path)
    models = lab.real_models()
    assert lab.rows(*models, "--workers", "2") == lab.rows(*models, "--out", "one")
    for workers in "12":
        seconds, megabytes = lab.overhead("--workers", workers, "--out", f"trivial-{workers}")
        assert seconds < 0.05
        assert megabytes < 30


def launch(lab, *arguments):
    study = "run --axis answer_length --dataset demo --no-control --seeds 1 --eval-size 61 --format json"
    return subprocess.Popen(
        [sys.executable, TORCHRUN, "--nproc-per-node=2", "-m", "subbench", *study.split(), *map(str, arguments)],
        cwd=lab.folder,
        env=lab.environment | {"GLOO_SOCKET_IFNAME": "lo"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.slow
def test_two_launched_processes_train_each_cell_as_one_does(tmp_path):
    from safetensors.numpy import load_file

    lab, folder = Lab(tmp_path), testing.tiny_checkpoint(tmp_path / "tiny")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {name: 0.0 for name in config if "dropout_prob" in name}))
    # Each epoch's last batch has one window, and the test set an odd number.
    study = ("--model", folder, "--sizes", "41", "--batch-size", "8", "--learning-rate", "0.003", "--precision", "fp32")
    together = rows_of(launch(lab, *study, "--keep-models", "--out", "two"))
    assert together == lab.rows(*study, "--seeds", "1", "--eval-size", "61", "--keep-models", "--out", "one")
    assert [json.loads(file.read_text())["processes"] for file in tmp_path.glob("two/cells/*/cell.json")] == [2, 2]
    for one in tmp_path.glob("one/models/*"):
        name = "bert.encoder.layer.0.output.dense.weight"
        first, second = (load_file(f / "model.safetensors")[name] for f in (one, tmp_path / "two/models" / one.name))
        assert abs(first - second).max() < 1e-4 < abs(first - load_file(folder / "model.safetensors")[name[5:]]).max()
    alone = ("--model", "baseline", "--sizes", "41")
    assert rows_of(launch(lab, *alone)) == lab.rows(*alone, "--seeds", "1", "--eval-size", "61", "--out", "one")


FAILS_IN_ONE = """
import os
import subbench

class Odd(subbench.Encoder):
    def load(self):
        if os.environ["RANK"] == "1":
            raise MemoryError("only here")
        return super().load()

@subbench.hookimpl
def subbench_models():
    return [Odd("odd", source="tiny")]
"""


@pytest.mark.slow
def test_a_fault_in_one_launched_process_ends_the_run_and_is_named(tmp_path):
    lab = Lab(tmp_path)
    testing.tiny_checkpoint(tmp_path / "tiny")
    (tmp_path / "odd.py").write_text(FAILS_IN_ONE)
    process = launch(lab, "--plugin", "odd.py", "--model", "odd", "--sizes", "8")
    assert "only here" in process.communicate(timeout=120)[1]
    assert process.returncode != 0
    assert not list(tmp_path.glob("results/cells/*"))


@dataclass(frozen=True)
class Forking(Parrot):
    def run(self, sample, test, seed):
        if not os.fork():
            time.sleep(8)
        os._exit(3)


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
