"""Declares the options of `--executor slurm`."""

from dataclasses import dataclass
from pathlib import Path

from subbench import option


@dataclass(frozen=True)
class SlurmOptions:
    """What the user has asked of Slurm. An option that is None is left to the partition."""

    partition: str | None = option(None, "As sbatch takes it.", shown="the cluster's default", public=True)
    account: str | None = option(None, "As sbatch takes it.", public=True)
    qos: str | None = option(None, "As sbatch takes it.", public=True)
    constraint: str | None = option(None, "As sbatch takes it.", public=True)
    gpus: int | None = option(None, "For each job.", shown="1 if the partition has any", ge=0)
    cpus: int | None = option(None, "For each job.", shown="OMP_NUM_THREADS, or up to 4", ge=1)
    memory: int | None = option(None, "Gigabytes for each job.", shown="the partition's default", ge=1)
    minutes: int | None = option(None, "Each job's time limit.", shown="240, or the partition's limit", ge=2)
    cells: int | None = option(None, "Cells in one job.", shown="about as much work as 300,000 predictions", ge=1)
    workers: int = option(256, "The most jobs of an array to run at once.", ge=1)
    folder: Path = option(Path(".subbench-slurm"), "For the jobs' files. Compute nodes must see it.", public=True)
