"""Trains cells on this machine."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from subbench.builtin.executors.gpus import visible_gpus
from subbench.core.contracts import Failure, Result, Task
from subbench.core.monitor import Progress
from subbench.core.options import option
from subbench.execution.packed_task import Data
from subbench.execution.worker import Worker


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
        if self.at_once == 1:
            worker = Worker()
            return (worker.run(task, data, watch) for task in tasks)
        from subbench.builtin.executors.processes import train_in_processes

        return train_in_processes(iter(tasks), data, watch, self.at_once)
