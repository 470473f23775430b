"""Adds `--executor slurm`, which trains cells in job arrays that outlive the command that submitted them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import subbench
from subbench import Example, Failure, Progress, Result, Task
from subbench_slurm.options import SlurmOptions


@dataclass(frozen=True)
class Slurm(SlurmOptions):
    """A Slurm queue. The same command picks its jobs up again."""

    name: str = "slurm"
    at_once: ClassVar = None

    def map(
        self, tasks: Iterable[Task], data: Mapping[str, Sequence[Example]], watch: Callable[[Progress], None]
    ) -> Iterator[Result | Failure]:
        from subbench_slurm.driver import train_on_slurm

        return train_on_slurm(self, tasks, data)


@subbench.hookimpl
def subbench_executors() -> list[Slurm]:
    return [Slurm()]
