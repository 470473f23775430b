"""Trains cells on this machine."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from subbench.core.contracts import Failure, Result, Task
from subbench.core.monitor import Progress
from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.core.options import option
from subbench.execution.gpus import visible_gpus
from subbench.execution.packed_task import Data
from subbench.execution.worker import Worker, find_next_sample


@dataclass(frozen=True)
class Local:
    """This machine: a worker for each GPU, or as many as --workers says."""

    name: str = "local"
    workers: int | None = option(None, "Cells to train at once.", shown="one for each GPU, or 1", ge=1)
    lazy: ClassVar = True

    @property
    def at_once(self) -> int:
        return self.workers or len(visible_gpus()) or 1

    def map(self, tasks: Iterable[Task], data: Data, watch: Callable[[Progress], None]) -> Iterator[Result | Failure]:
        checked_tasks = _check_gpus_for(tasks)
        # While a GPU trains, the CPU is free to get the next cell ready. Without a GPU it is not.
        looks_ahead = bool(visible_gpus())
        if self.at_once == 1:
            return _train_here(checked_tasks, data, watch, looks_ahead)
        from subbench.builtin.executors.processes import train_in_processes

        return train_in_processes(checked_tasks, data, watch, self.at_once, looks_ahead)


def _check_gpus_for(tasks: Iterable[Task]) -> Iterator[Task]:
    """Yield the tasks, but stop the study before one that needs the shared trainer if that can't use the GPUs.

    The trainer checks this too, but that would fail the cells one by one.
    """
    for task in tasks:
        if with_defaults(task.model, ModelDefaults).data_parallel:
            from subbench.training.gpu_check import check_gpus_are_usable

            check_gpus_are_usable()
        yield task


def _train_here(
    tasks: Iterator[Task], data: Data, watch: Callable[[Progress], None], looks_ahead: bool
) -> Iterator[Result | Failure]:
    worker = Worker()
    task = next(tasks, None)
    while task:
        next_task = next(tasks, None) if looks_ahead else None
        worker.next_sample = find_next_sample(next_task, data)
        yield worker.run(task, data, watch)
        task = next_task or next(tasks, None)
