"""Asks Slurm about its partitions and our jobs, and submits arrays through submitit."""

import getpass
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import submitit
from submitit.core.utils import FailedJobError

from subbench import SubbenchError
from subbench_slurm.job import Job
from subbench_slurm.options import SlurmOptions

Queue = dict[str, dict[int, str]]
"""The ids of the jobs that have not ended, by their array's name and then by their index in it."""

_MOST_MINUTES_BY_DEFAULT = 240
_MOST_CPUS_BY_DEFAULT = 4
_MOST_TIMEOUTS = 3
"""How often a job is requeued for running out of time. Pre-emptions are not counted."""


@dataclass(frozen=True)
class _NodeGroup:
    """One line of `sinfo`: nodes of a partition that are alike."""

    partition: str
    is_default: bool
    cpus: int
    most_minutes: int
    has_gpus: bool


def read_queue() -> Queue:
    """Ask Slurm for this user's jobs."""
    queue: Queue = {}
    for line in _run_query("squeue", "--all", "--array", f"--user={getpass.getuser()}", "--format=%i|%j"):
        job_id, _, name = line.partition("|")
        index_text = job_id.partition("_")[2]  # An array of one is submitted as a plain job, which has no index.
        index = int(index_text) if index_text.isdecimal() else 0
        queue.setdefault(name, {})[index] = job_id
    return queue


def choose_parameters(options: SlurmOptions) -> dict[str, Any]:
    """Return submitit's parameters: what the user asked for, and for the rest what the partition allows."""
    nodes = _find_partition_nodes(options.partition)
    gpus = options.gpus
    if gpus is None:
        gpus = 1 if any(group.has_gpus for group in nodes) else 0
    default_cpus = os.environ.get("OMP_NUM_THREADS") or min(_MOST_CPUS_BY_DEFAULT, *(group.cpus for group in nodes))
    default_minutes = min(_MOST_MINUTES_BY_DEFAULT, *(group.most_minutes for group in nodes))
    parameters = {
        "partition": options.partition,
        "account": options.account,
        "qos": options.qos,
        "constraint": options.constraint,
        "gres": f"gpu:{gpus}" if gpus else None,
        "cpus_per_task": options.cpus or int(default_cpus),
        "mem": f"{options.memory}G" if options.memory else None,
        "time": options.minutes or default_minutes,
        "array_parallelism": options.workers,
    }
    return {name: value for name, value in parameters.items() if value}


def submit_array(jobs: Sequence[Job], name: str, logs: Path, parameters: dict[str, Any]) -> None:
    """Submit the jobs as one array, whose logs go into the folder `logs`."""
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MOST_TIMEOUTS)
    cpus = parameters["cpus_per_task"]
    executor.update_parameters(
        **parameters,
        job_name=name,
        stderr_to_stdout=True,
        signal_delay_s=30,
        additional_parameters={"requeue": True},
        srun_args=[f"--cpus-per-task={cpus}"],  # Some versions of srun don't inherit it.
        setup=[f"export OMP_NUM_THREADS={cpus} RAYON_NUM_THREADS={cpus} HF_HUB_OFFLINE=1"],
    )
    site_variables = {key: value for key, value in os.environ.items() if key.startswith(("SLURM_CONF", "SLURM_JWT"))}
    try:
        with submitit.helpers.clean_env(), executor.batch():  # The driver may itself be a job.
            os.environ.update(site_variables)
            for job in jobs:
                executor.submit(job)
    except FailedJobError as error:
        raise SubbenchError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from error


def cancel_array(name: str) -> None:
    subprocess.run(["scancel", f"--name={name}"], check=False)


def _find_partition_nodes(partition: str | None) -> list[_NodeGroup]:
    """Return the nodes of the partition that jobs will go to. As in sbatch, several may be named, with commas."""
    all_nodes = list(map(_parse_node_group, _run_query("sinfo", "--all", "--exact", "--format=%P|%c|%l|%G")))
    names = partition or os.environ.get("SBATCH_PARTITION")
    if names:
        nodes = [group for group in all_nodes if group.partition in names.split(",")]
    else:
        nodes = [group for group in all_nodes if group.is_default]
    if not nodes:
        choices = ", ".join(dict.fromkeys(group.partition for group in all_nodes))
        fault = f"no partition '{partition}'" if partition else "no default partition"
        raise SubbenchError(f"Slurm has {fault}. Give one of {choices}, as in --executor slurm:partition=NAME.")
    return nodes


def _parse_node_group(line: str) -> _NodeGroup:
    partition, cpus, time_limit, resources = line.split("|", 3)
    return _NodeGroup(
        partition=partition.rstrip("*"),
        is_default=partition.endswith("*"),
        cpus=int(cpus) if cpus.isdecimal() else _MOST_CPUS_BY_DEFAULT,  # A partition may have no nodes.
        most_minutes=_parse_minutes(time_limit),
        has_gpus="gpu" in resources,
    )


def _parse_minutes(time_limit: str) -> int:
    """Read a limit that is [[DAYS-]HOURS:]MINUTES:SECONDS, or "infinite"."""
    match = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", time_limit)
    if not match:
        return _MOST_MINUTES_BY_DEFAULT
    days, hours, minutes = map(int, match.groups(default="0"))
    return (days * 24 + hours) * 60 + minutes


def _run_query(tool: str, *arguments: str) -> list[str]:
    """Run `squeue` or `sinfo`, and return the lines that it prints."""
    # A user's SQUEUE_STATES, say, would hide jobs, which would then be submitted twice.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SINFO_"))}
    command = [tool, "--noheader", *arguments]
    try:
        process = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    except FileNotFoundError:
        raise SubbenchError(f"There is no {tool} here. Run this on a node that can submit Slurm jobs.") from None
    if process.returncode:
        raise SubbenchError(f"{tool} failed: {process.stderr.strip()}")
    return process.stdout.splitlines()
