"""Asks Slurm about its partitions and our jobs, and submits arrays through submitit."""

import getpass
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import submitit
from submitit.core.utils import FailedJobError

from subbench import SubbenchError
from subbench_slurm.job import Job

if TYPE_CHECKING:
    from subbench_slurm import Slurm

_MINUTES = 240
_TIMEOUTS = 3
"""How often a job is requeued for running out of time. Pre-emptions are not counted."""


def queued() -> dict[str, dict[int, str]]:
    """For each name of a job of this user's that has not ended: its array's indices, each with its id."""
    found: dict[str, dict[int, str]] = {}
    for line in _ask("squeue", "--all", "--array", f"--user={getpass.getuser()}", "--format=%i|%j"):
        job, _, name = line.partition("|")
        index = job.partition("_")[2]
        found.setdefault(name, {})[int(index) if index.isdecimal() else 0] = job
    return found


def parameters(asked: "Slurm") -> dict[str, Any]:
    """For submitit: what was asked for, and for the rest what the partition allows."""
    rows = [line.split("|") for line in _ask("sinfo", "--all", "--exact", "--format=%P|%c|%l|%G")]
    wanted = (asked.partition or os.environ.get("SBATCH_PARTITION") or "").split(",")
    own = [row for row in rows if (row[0].rstrip("*") in wanted if any(wanted) else row[0].endswith("*"))]
    if not own:
        names = ", ".join(dict.fromkeys(row[0].rstrip("*") for row in rows))
        fault = f"no partition '{asked.partition}'" if asked.partition else "no default partition"
        raise SubbenchError(f"Slurm has {fault}. Give one of {names}, as in --executor slurm:partition=NAME.")
    gpus = int(any("gpu" in row[3] for row in own)) if asked.gpus is None else asked.gpus
    values = {
        "partition": asked.partition,
        "account": asked.account,
        "qos": asked.qos,
        "constraint": asked.constraint,
        "gres": f"gpu:{gpus}" if gpus else None,
        "cpus_per_task": asked.cpus or int(os.environ.get("OMP_NUM_THREADS") or min(4, *(int(r[1]) for r in own))),
        "mem": asked.memory and f"{asked.memory}G",
        "time": asked.minutes or min(_MINUTES, *(_minutes(row[2]) for row in own)),
        "array_parallelism": asked.workers,
    }
    return {name: value for name, value in values.items() if value}


def submit(jobs: Sequence[Job], name: str, logs: Path, values: dict[str, Any]) -> None:
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_TIMEOUTS)
    cpus = values["cpus_per_task"]
    executor.update_parameters(
        **values,
        job_name=name,
        stderr_to_stdout=True,
        signal_delay_s=30,
        additional_parameters={"requeue": True},
        srun_args=[f"--cpus-per-task={cpus}"],  # Some versions of srun don't inherit it.
        setup=[f"export OMP_NUM_THREADS={cpus} RAYON_NUM_THREADS={cpus} HF_HUB_OFFLINE=1"],
    )
    site = {name: value for name, value in os.environ.items() if name.startswith(("SLURM_CONF", "SLURM_JWT"))}
    try:
        with submitit.helpers.clean_env(), executor.batch():  # The driver may itself be a job.
            os.environ.update(site)
            for job in jobs:
                executor.submit(job)
    except FailedJobError as error:
        raise SubbenchError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from error


def _minutes(limit: str) -> int:
    """From [[DAYS-]HOURS:]MINUTES:SECONDS, or "infinite"."""
    found = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit)
    return int(found[1] or 0) * 1440 + int(found[2] or 0) * 60 + int(found[3]) if found else _MINUTES


def _ask(tool: str, *arguments: str) -> list[str]:
    # A user's SQUEUE_STATES, say, would hide jobs, which would then be submitted twice.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SINFO_"))}
    try:
        done = subprocess.run(
            [tool, "--noheader", *arguments], capture_output=True, text=True, env=environment, check=False
        )
    except FileNotFoundError:
        raise SubbenchError(f"There is no {tool} here. Run this on a node that can submit Slurm jobs.") from None
    if done.returncode:
        raise SubbenchError(f"{tool} failed: {done.stderr.strip()}")
    return done.stdout.splitlines()
