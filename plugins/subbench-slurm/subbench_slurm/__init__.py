"""`--executor slurm`: cells run as job arrays, which outlive the command that submitted them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import subbench
from subbench import Example, Failure, Progress, Result, Task, option


@dataclass(frozen=True)
class Slurm:
    """A Slurm queue. The same command picks its jobs up again."""

    name: str = "slurm"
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
    at_once: ClassVar = None

    def map(
        self, tasks: Sequence[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterator[Result | Failure]:
        from subbench_slurm.driver import run

        return run(self, tasks, data)


@subbench.hookimpl
def subbench_executors() -> list[Slurm]:
    return [Slurm()]
