"""Processes that share a cell get the results of one process."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

SCRIPT = Path(__file__).with_name("five_windows.py")
TORCHRUN = Path(__file__).with_name("loopback_torchrun.py")


@pytest.mark.slow
def test_two_processes_train_and_predict_five_windows_as_one_does(random_checkpoint, tmp_path):
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": loopback}
    for launcher in ([], [TORCHRUN, "--nproc-per-node=2"]):
        command = [sys.executable, *launcher, SCRIPT, random_checkpoint(), tmp_path]
        subprocess.run(command, env=environment, check=True, timeout=180)
    results = {path.stem: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert sorted(results) == ["0-of-1", "0-of-2", "1-of-2"]
    assert results["0-of-2"] == results["1-of-2"]

    alone = results["0-of-1"]
    together = results["0-of-2"]
    assert [len(rows) for rows in together["spans"]] == [5, 1]
    for spans, expected in zip(together["spans"], alone["spans"], strict=True):
        assert [row[1:3] for row in spans] == [row[1:3] for row in expected]
        torch.testing.assert_close(torch.tensor(spans), torch.tensor(expected), rtol=0, atol=2e-3)
    torch.testing.assert_close(torch.tensor(together["weights"]), torch.tensor(alone["weights"]), rtol=0, atol=1e-5)
