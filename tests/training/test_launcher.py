"""A launcher's processes train one cell together."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from clusters import Lab, rows_of

from subbench import testing

TORCHRUN = Path(__file__).with_name("loopback_torchrun.py")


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
    name = "encoder.layer.0.output.dense.weight"
    untrained = load_file(folder / "model.safetensors")[name]
    for model in tmp_path.glob("one/models/*"):
        by_one = load_file(model / "model.safetensors")[f"bert.{name}"]
        by_two = load_file(tmp_path / "two/models" / model.name / "model.safetensors")[f"bert.{name}"]
        assert abs(by_one - by_two).max() < 1e-4 < abs(by_one - untrained).max()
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
