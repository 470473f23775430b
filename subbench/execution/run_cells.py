"""Gives the cells that a store lacks to an executor, and stores what comes back."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol

from subbench.core.contracts import Executor, Failure, Result, Task
from subbench.core.monitor import Progress
from subbench.core.optional_members import ExecutorDefaults, with_defaults
from subbench.execution.save import save_cell
from subbench.execution.schedule import is_done
from subbench.execution.task_data import TaskData
from subbench.registry.plugin_errors import component_errors, find_plugin
from subbench.store.store import Store
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan

if TYPE_CHECKING:
    from subbench.store.locks import CellLocks

_SECONDS_BETWEEN_LOOKS = 0.5


class Observer(Protocol):
    """Is told how a run is going."""

    def on_progress(self, progress: Progress) -> None: ...

    def on_finish(self, result: Result | Failure) -> None: ...

    def on_finish_elsewhere(self, key: str) -> None:
        """Another run has trained this cell."""

    def on_wait(self, cells: int) -> None:
        """Other runs are training all the cells that are left."""


def run_cells(
    plans: Sequence[Plan], cells: Sequence[PlannedCell], executor: Executor, store: Store, observer: Observer
) -> None:
    """Store and score each cell as it finishes. One that fails is left out, and the rest go on.

    A cell that another run is training is waited for, and trained here only if that run gives it up.
    """
    from subbench.store.locks import cell_locks

    with cell_locks(store) as locks, component_errors("executor", executor):
        _Run(plans, cells, executor, store, observer, locks).finish_all()


class _Run:
    def __init__(
        self,
        plans: Sequence[Plan],
        cells: Sequence[PlannedCell],
        executor: Executor,
        store: Store,
        observer: Observer,
        locks: "CellLocks",
    ) -> None:
        self._plans = plans
        self._unfinished = {cell.key: cell for cell in cells}
        self._executor = executor
        self._store = store
        self._observer = observer
        self._locks = locks

    def finish_all(self) -> None:
        while self._unfinished:
            tasks = self._claim_tasks()
            first_task = next(tasks, None)
            if first_task:
                self._execute(chain([first_task], tasks))
            elif self._unfinished:
                self._observer.on_wait(len(self._unfinished))
                time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _claim_tasks(self) -> Iterator[Task]:
        """Yield the tasks that no other run has claimed. Each is claimed only when it is asked for."""
        for key, cell in list(self._unfinished.items()):
            if not is_done(cell, self._store) and not self._locks.take(key):
                continue
            if is_done(cell, self._store):  # Asked again, since the other run may have finished it just now.
                self._locks.drop(key)
                del self._unfinished[key]
                self._observer.on_finish_elsewhere(key)
            else:
                yield cell.task

    def _execute(self, tasks: Iterator[Task]) -> None:
        is_lazy = with_defaults(self._executor, ExecutorDefaults).lazy
        offered: Any = tasks if is_lazy else list(tasks)
        data = TaskData.for_cells(list(self._unfinished.values()))
        results = self._executor.map(offered, data, self._observer.on_progress)
        try:
            for result in results:
                if result.key in self._locks.held:
                    self._finish(result)
        finally:
            if isinstance(results, Generator):
                results.close()  # It stops its workers here.
        unanswered = [*self._locks.held]
        unanswered += [task.key for task in tasks if task.key not in unanswered]
        for key in unanswered:
            self._finish(Failure(key, f"The executor '{self._executor.name}' gave no result."))

    def _finish(self, result: Result | Failure) -> None:
        cell = self._unfinished.pop(result.key)
        if isinstance(result, Failure):
            result = _name_the_plugin(result, cell)
        else:
            result = save_cell(cell, result, self._plans, self._store)
        self._locks.drop(result.key)
        self._observer.on_finish(result)


def _name_the_plugin(failure: Failure, cell: PlannedCell) -> Failure:
    plugin = find_plugin(cell.task.model)
    if plugin and failure.traceback:
        return replace(failure, message=f"In the plugin '{plugin}': {failure.message}")
    return failure
