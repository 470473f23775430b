"""Trains each cell in all the processes that `torchrun` or `accelerate launch` started.

The first process runs the study. The others only wait for its cells, so nothing else is read, written or said twice.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from subbench.core.console import announce
from subbench.core.contracts import Failure, Result, Task
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.monitor import Progress
from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.execution.packed_task import Data, PackedTask, pack_task
from subbench.execution.worker import Worker
from subbench.training.gpu_check import check_gpus_are_usable
from subbench.training.hardware import plain_accelerator, sharing

_NO_TIMEOUT = timedelta(days=30)
"""The first process may take any time to plan a study, or to train a model by itself."""
_TIME_FOR_OTHERS_TO_FAIL = timedelta(seconds=20)


class LauncherExecutor:
    """In the first process this is the study's executor. In the others, `follow` helps with its cells."""

    name = "launcher"
    lazy = True

    def __init__(self) -> None:
        self.is_main: bool = plain_accelerator().is_main_process
        # This is apart from the trainer's group, whose timeout is minutes, and which a failed cell may leave blocked.
        self._group = dist.new_group(backend="gloo", timeout=_NO_TIMEOUT)
        self._worker = Worker()
        self._tests_sent: set[str] = set()
        self._is_inside_cell = False

    def map(self, tasks: Iterable[Task], data: Data, watch: Callable[[Progress], None]) -> Iterator[Result | Failure]:
        for task in tasks:
            if with_defaults(task.model, ModelDefaults).data_parallel:
                check_gpus_are_usable()
                yield self._lead_cell(task, data, watch)
            else:
                yield self._worker.run(task, data, watch)

    def follow(self) -> None:
        """Help with each cell that the first process sends, until it has no more."""
        while packed := self._broadcast(None):
            fault = ""
            try:
                task, data = self._worker.unpack(packed)
            except Exception as error:
                fault = cause_of(error)
            if not self._gather_fault(fault):
                self._train_together(task, data, lambda _: None)

    def release_followers(self) -> None:
        """Tell the other processes that no more cells will come. Those that were left inside a cell can't be told."""
        if self.is_main and not self._is_inside_cell:
            self._broadcast(None)

    def _lead_cell(self, task: Task, data: Data, watch: Callable[[Progress], None]) -> Result | Failure:
        packed = pack_task(task, data, self._tests_sent)
        if isinstance(packed, Failure):
            return packed
        self._broadcast(packed)
        # No process may start to train unless all can, or it would wait for the others' gradients.
        if fault := self._gather_fault(""):
            raise SubbenchError(fault)
        self._tests_sent.add(task.test)
        return self._train_together(task, data, watch)

    def _train_together(self, task: Task, data: Data, watch: Callable[[Progress], None]) -> Result | Failure:
        self._is_inside_cell = True
        with sharing(True):
            result = self._worker.run(task, data, watch)
        local_fault = result.message if isinstance(result, Failure) else ""
        self._wait_for_others(local_fault)
        fault = self._gather_fault(local_fault)
        self._is_inside_cell = False
        if fault and not local_fault:
            return Failure(task.key, fault)
        return result

    def _wait_for_others(self, local_fault: str) -> None:
        """Wait until all have left the cell. If this process alone has failed, end it."""
        try:
            arrival: Any = dist.all_reduce(torch.zeros(1), group=self._group, async_op=True)
            arrival.wait(_TIME_FOR_OTHERS_TO_FAIL if local_fault else _NO_TIMEOUT)
        except RuntimeError as error:
            # The others still wait for this one's gradients, and only the launcher can stop them. It does when a
            # process ends, which in the usual way would wait for them too.
            cause = local_fault or cause_of(error)
            announce(f"Error: process {dist.get_rank()} failed, so all stop. {cause}\nFinished cells are kept.")
            os._exit(1)

    def _broadcast(self, packed: PackedTask | None) -> PackedTask | None:
        """Return, in every process, what the first process passed."""
        messages = [packed]
        dist.broadcast_object_list(messages, src=0, group=self._group)
        return messages[0]

    def _gather_fault(self, local_fault: str) -> str:
        """Gather the faults of all the processes, and return the first. It is empty if none had one."""
        faults = [""] * dist.get_world_size()
        dist.all_gather_object(faults, local_fault, group=self._group)
        return next(filter(None, faults), "")


@contextmanager
def join_launcher() -> Iterator[LauncherExecutor]:
    """Yield this process's executor. Inside the block, a trainer works alone unless that has given it a cell."""
    executor = LauncherExecutor()
    try:
        with sharing(False):
            yield executor
    finally:
        executor.release_followers()
