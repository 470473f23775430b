"""The processes that `torchrun` or `accelerate launch` started, training one cell after another together.

The first process runs the study. The others only wait for its cells, so nothing else is read, written or said twice.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import cloudpickle
import torch
import torch.distributed as dist

from subbench.core.console import announce
from subbench.core.contracts import Failure, Result, Task
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.monitor import Progress
from subbench.execution.worker import Data, Worker, to_send
from subbench.registry.worker_requirements import check_needs
from subbench.training.hardware import plain_accelerator, sharing

_FOR_PLANNING = timedelta(days=30)
_FOR_THE_OTHERS_TO_FAIL = timedelta(seconds=20)


class LauncherExecutor:
    """An executor in the first process."""

    name, lazy = "launcher", True

    def __init__(self) -> None:
        self.leads: bool = plain_accelerator().is_main_process
        # Apart from the trainer's group, whose timeout is minutes, and which a failed cell may leave blocked.
        self._group = dist.new_group(backend="gloo", timeout=_FOR_PLANNING)
        self._worker = Worker()
        self._tests: set[str] = set()
        self.broken = False

    def map(self, tasks: Iterable[Task], data: Data, watch: Callable[[Progress], None]) -> Iterator[Result | Failure]:
        for task in tasks:
            if not getattr(task.model, "data_parallel", False):
                yield self._worker.run(task, data, watch)
                continue
            needed = to_send(task, data, self._tests)
            self.share((task.needs, cloudpickle.dumps((task, needed))))
            for fault in filter(None, self._gather("")):
                raise SubbenchError(fault)
            self._tests.add(task.test)
            yield self._run(task, data, watch)

    def follow(self) -> None:
        while message := self.share(None):
            fault = ""
            try:
                check_needs(message[0])
                task, data = cloudpickle.loads(message[1])
            except Exception as error:
                fault = cause_of(error)
            if not any(self._gather(fault)):
                self._run(task, data, lambda _: None)

    def share(self, message: Any) -> Any:
        """The first process's `message`."""
        box = [message]
        dist.broadcast_object_list(box, src=0, group=self._group)
        return box[0]

    def _gather(self, fault: str) -> list[str]:
        faults = [""] * dist.get_world_size()
        dist.all_gather_object(faults, fault, group=self._group)
        return faults

    def _run(self, task: Task, data: Data, watch: Callable[[Progress], None]) -> Result | Failure:
        self.broken = True
        with sharing(True):
            outcome = self._worker.run(task, data, watch)
        fault = outcome.message if isinstance(outcome, Failure) else ""
        try:
            arrival: Any = dist.all_reduce(torch.zeros(1), group=self._group, async_op=True)
            arrival.wait(_FOR_THE_OTHERS_TO_FAIL if fault else _FOR_PLANNING)
        except RuntimeError as error:
            # The others still wait for this one's gradients, and only the launcher can stop them. It does when a
            # process ends, which in the usual way would wait for them too.
            said = fault or cause_of(error)
            announce(f"Error: process {dist.get_rank()} failed, so all stop. {said}\nFinished cells are kept.")
            os._exit(1)
        faults = self._gather(fault)
        self.broken = False
        return outcome if fault or not any(faults) else Failure(task.key, next(filter(None, faults)))


@contextmanager
def join_launcher() -> Iterator[LauncherExecutor]:
    """Inside it, a trainer works alone unless the team has given it a cell."""
    team = LauncherExecutor()
    try:
        with sharing(False):
            yield team
    finally:
        if team.leads and not team.broken:
            team.share(None)
