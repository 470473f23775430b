"""What the tests of executors share: a plugin file, studies, and processes in namespaces of their own."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from subbench import testing

PLUGIN = """
import os, socket, time
from dataclasses import dataclass
import subbench

@dataclass(frozen=True)
class Slow:
    name: str = "slow"
    seconds: float = subbench.option(0.0, "", affects_results=False)
    log: str = subbench.option("", "", affects_results=False)

    def fingerprint(self):
        return ""

    def load(self):
        return self

    def run(self, sample, test, seed):
        if self.log:
            with open(self.log, "a") as log:
                print(f"{seed}/{sample[0].id}/{sample[-1].id}", socket.gethostname(), os.getpid(), file=log)
        subbench.monitor.progress("training", 0.5)
        print("A plugin may print.")
        time.sleep(self.seconds)
        return [sample[(seed + n) % len(sample)].answer.text for n in range(len(test))]

@subbench.hookimpl
def subbench_models():
    return [Slow()]
"""
NEW_PROCESSES = ["unshare", "--pid", "--mount-proc", "--uts", "--fork", "--kill-child"]
"""All that a command starts under this ends when it does."""
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
USUAL_FLAGS = {
    "--plugin": "slow.py",
    "--axis": "answer_length",
    "--dataset": "demo",
    "--sizes": "40",
    "--seeds": "2",
    "--eval-size": "60",
    "--format": "json",
}
TRIVIAL = ("--model", "slow", "--sizes", "1:340:1", "--seeds", "2", "--eval-size", "10", "--metric", "f1")
"""1,360 cells."""


class Milestone(NamedTuple):
    time: float
    megabytes: float


class Lab:
    """Runs studies in `folder`, each under the command `prefix`."""

    def __init__(self, folder, prefix=(), **environment):
        self.folder = folder
        self.prefix = prefix
        self.environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"} | environment
        folder.mkdir(exist_ok=True)
        (folder / "slow.py").write_text(PLUGIN)

    def real_models(self):
        encoder = testing.tiny_checkpoint(self.folder / "tiny")
        return ("--model", "baseline", "--model", encoder, "--learning-rate", "0.01", "--batch-size", "8")

    def start(self, *arguments, **environment):
        """Start a study. An argument takes the place of the usual value of its flag."""
        command = [*self.prefix, sys.executable, "-m", "subbench", "run", "--no-control", *map(str, arguments)]
        for flag, value in USUAL_FLAGS.items():
            if flag not in arguments:
                command += [flag, value]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
        )

    def rows(self, *arguments):
        return rows_of(self.start(*arguments))

    def overhead(self, *arguments):
        """Return the seconds that a trivial cell takes, and the driver's growth in megabytes over a study of them."""
        milestones = []
        with self.start(*TRIVIAL, *arguments, "--format", "table") as process:
            for line in process.stderr:
                if line.startswith(("[1/", "[100/", "[1360/")):
                    milestones.append(Milestone(time.monotonic(), psutil.Process(process.pid).memory_info().rss / 1e6))
                    if len(milestones) == 3:
                        process.communicate()
                        break
        first, hundredth, last = milestones
        seconds = (last.time - first.time) / 1360
        megabytes = last.megabytes - hundredth.megabytes
        print(f"{1000 * seconds:.1f} ms a cell, {megabytes:.0f} MB of growth")
        return seconds, megabytes


def rows_of(process):
    stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == 0, stderr
    return json.loads(stdout)


def logged(path):
    """Return each start of a cell, as its name, host and process."""
    return [line.split() for line in Path(path).read_text().splitlines()] if Path(path).exists() else []


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it didn't happen in time"
        time.sleep(0.1)


def install_elsewhere(site, version):
    """Install the plugin "far" in a folder, and return that to put on one side's PYTHONPATH."""
    (info := site / f"far-{version}.dist-info").mkdir(parents=True)
    (site / "far.py").write_text(PLUGIN.replace('"slow"', '"far"'))
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: far\nVersion: {version}\n")
    (info / "entry_points.txt").write_text("[subbench]\nfar = far\n")
    return str(site)


def script(*commands):
    """Return a command that runs these in turn. Each is a line for the shell, or a list of words."""
    lines = [shlex.join(map(str, command)) if isinstance(command, list) else command for command in commands]
    return ["sh", "-ec", "; ".join(lines)]
