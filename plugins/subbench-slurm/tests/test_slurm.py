"""The slow tests start a one-node Slurm, from Debian's packages, in namespaces of their own."""

import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
from clusters import NEW_PROCESSES, OFFLINE, Lab, install_elsewhere, logged, rows_of, script, until
from fakes import Parrot, Toy

import subbench
from subbench_slurm import Slurm, cluster
from subbench_slurm.driver import group_into_jobs

CONFIG = """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
SlurmUser=root
AuthInfo=socket={0}/munge,cred_expire=5
StateSaveLocation={0}
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
KillWait=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node NodeAddr=127.0.0.1 CPUs=2
PartitionName=usual Nodes=node Default=YES MaxTime=60 PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
"""
SLURM = ("--executor", "slurm:partition=usual,cells=2")


def test_short_cells_share_a_job_and_a_long_one_has_its_own():
    tasks = {
        name: SimpleNamespace(work=work) for name, work in zip("abcde", [10**5, 10**5, 10**5, 10**6, 1], strict=True)
    }
    assert group_into_jobs(tasks, None) == [["a", "b", "c"], ["d"], ["e"]]
    assert group_into_jobs(tasks, 2) == [["a", "b"], ["c", "d"], ["e"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (Slurm(), {"cpus_per_task": 2, "time": 30}),
        (Slurm(partition="gpu"), {"partition": "gpu", "gres": "gpu:1", "cpus_per_task": 4, "time": 240}),
        (
            Slurm(partition="gpu", gpus=0, cpus=8, memory=16, minutes=5),
            {"partition": "gpu", "cpus_per_task": 8, "mem": "16G", "time": 5},
        ),
    ],
)
def test_what_is_not_asked_for_follows_the_partition(monkeypatch, options, expected):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(
        cluster, "_run_query", lambda *_: ["short*|2|30:00|(null)", "gpu|64|2-00:00:00|gpu:a100:4(S:0-1)"]
    )
    assert cluster.choose_parameters(options) == expected | {"array_parallelism": 256}
    with pytest.raises(subbench.SubbenchError, match="no partition 'gp'. Give one of short, gpu"):
        cluster.choose_parameters(Slurm(partition="gp"))


def test_a_model_that_cannot_be_pickled_fails_its_cell_and_another_is_stored_once(monkeypatch, tmp_path):
    study_sizes = []

    def run_at_once(jobs, name, logs, parameters):
        study_sizes.append((logs.parent / "study").stat().st_size)
        for job in jobs:
            job()

    monkeypatch.setattr(cluster, "_run_query", lambda tool, *_: ["short*|2|30:00|(null)"] if tool == "sinfo" else [])
    monkeypatch.setattr("subbench_slurm.driver.submit_array", run_at_once)
    large_model = Parrot(on_long="x" * 100_000)
    tasks = [subbench.Task(f"large{seed}", large_model, "large", "sample", "test", seed) for seed in range(5)]
    tasks.append(subbench.Task("locked", Parrot(on_long=threading.Lock()), "locked", "sample", "test", 1))
    results = list(Slurm(folder=tmp_path).map(tasks, {"sample": Toy().train[:5], "test": Toy().test}, print))
    assert len(results) == 6
    assert [result.key for result in results if isinstance(result, subbench.Failure)] == ["locked"]
    assert 100_000 < study_sizes[0] < 120_000


@pytest.fixture
def slurm(tmp_path):
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        pytest.skip("needs root, and the packages slurmctld, slurmd, slurm-client and munge")
    with TemporaryDirectory(prefix="slurm-", ignore_cleanup_errors=True) as name:
        (state := Path(name)).chmod(0o755)
        (state / "slurm.conf").write_text(CONFIG.format(state))
        (state / "key").write_bytes(os.urandom(64))
        environment = {"SLURM_CONF": str(state / "slurm.conf")}
        munge = [
            f"--{flag}={state}/{file}"
            for flag, file in [
                ("key-file", "key"),
                ("socket", "munge"),
                ("pid-file", "pid"),
                ("log-file", "log"),
                ("seed-file", "seed"),
            ]
        ]
        # Slurm looks up even 127.0.0.1 in a way that needs some other address to exist.
        steps = script(
            "ip link add one type veth peer name two",
            "ip addr add 10.0.0.1/24 dev one",
            "hostname node",
            ["munged", "--force", "--origin=127.0.0.1", *munge],
            "slurmctld",
            "slurmd",
            "sleep infinity",
        )
        with subprocess.Popen([*OFFLINE, *NEW_PROCESSES, *steps], env=os.environ | environment) as daemons:
            try:
                until(lambda: (state / "slurmd.pid").exists(), 30)
                lab = Lab(tmp_path, ["nsenter", "-t", str(daemons.pid), "--net", "--uts"], **environment)

                def ask(*command):
                    return subprocess.run(
                        [*lab.prefix, *command], env=lab.environment, cwd=tmp_path, capture_output=True, text=True
                    ).stdout

                until(lambda: "idle" in ask("sinfo"), 30)
                yield SimpleNamespace(lab=lab, ask=ask, log=tmp_path / "log")
            finally:
                daemons.kill()


@pytest.mark.slow
def test_slurm_gives_the_rows_of_one_worker_with_little_overhead(slurm):
    lab, models = slurm.lab, slurm.lab.real_models()
    assert lab.rows(*models, "--executor", "slurm:cells=4") == lab.rows(*models, "--out", "one")
    assert "ArrayTaskId=1 " in slurm.ask("scontrol", "show", "jobs")
    seconds, megabytes = lab.overhead("--executor", "slurm", "--out", "trivial")
    assert seconds < 0.05
    assert megabytes < 30
    assert not list(lab.folder.glob(".subbench-slurm/*/study"))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_jobs_go_on_without_the_driver_and_are_picked_up_not_submitted_again(slurm, stop):
    study = ("--model", f"slow:seconds=2,log={slurm.log}", "--seeds", "3", *SLURM)
    with slurm.lab.start(*study) as driver:
        next(line for line in driver.stderr if line.startswith("[1/6]"))
        driver.send_signal(stop)
        assert ("To cancel them: scancel 1\n" in driver.stderr.read()) == (stop == signal.SIGINT)
    rows = slurm.lab.rows(*study)
    assert len(logged(slurm.log)) == 6
    assert (
        slurm.ask("scontrol", "show", "jobs").count("ArrayJobId=1 ")
        == slurm.ask("scontrol", "show", "jobs").count("JobName=")
        == 3
    )
    assert rows == slurm.lab.rows("--model", "slow", "--seeds", "3", "--out", "calm")


@pytest.mark.slow
@pytest.mark.parametrize(
    "how", [("sbatch", "--partition=urgent", "-c2", "--wrap=true"), ("scancel", "--signal=USR2", "1")]
)
def test_a_pre_empted_job_is_requeued_and_goes_on_from_its_last_cell(slurm, how):
    with slurm.lab.start("--model", f"slow:seconds=12,log={slurm.log}", "--seeds", "1", *SLURM) as driver:
        until(lambda: len(logged(slurm.log)) == 2)
        slurm.ask(*how)
        until(lambda: "PENDING" in slurm.ask("squeue", "--jobs=1", "--format=%T"))
        rows = rows_of(driver)
    first, second, again = (cell for cell, _, _ in logged(slurm.log))
    assert first != second == again
    assert rows == slurm.lab.rows("--model", "slow", "--seeds", "1", "--out", "calm")


@pytest.mark.slow
def test_the_cells_of_a_cancelled_job_fail_and_are_tried_again(slurm):
    with slurm.lab.start("--model", f"slow:seconds=60,log={slurm.log}", "--seeds", "1", *SLURM) as driver:
        until(lambda: logged(slurm.log))
        slurm.ask("scancel", "1")
        assert "2 of 2 cells failed" in driver.communicate(timeout=120)[1]
    assert slurm.lab.rows("--model", "slow", "--seeds", "1", *SLURM)


@pytest.mark.slow
def test_a_node_with_another_version_of_a_plugin_is_named_before_any_training(slurm, tmp_path):
    slurm.ask("scontrol", "update", "PartitionName=usual", "State=DOWN")
    site = install_elsewhere(tmp_path / "site", "1.0")
    with slurm.lab.start("--model", f"far:log={slurm.log}", *SLURM, PYTHONPATH=site) as driver:
        next(line for line in driver.stderr if line.startswith("Submitted"))
        shutil.rmtree(site)
        install_elsewhere(tmp_path / "site", "2.0")
        slurm.ask("scontrol", "update", "PartitionName=usual", "State=UP")
        assert "has version 2.0 of 'far'" in driver.stderr.read()
    assert not logged(slurm.log)
