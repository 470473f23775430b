"""Trains the cells that a store lacks, and stores them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol

from subbench.core.contracts import Executor, Failure, Result, Task
from subbench.core.errors import SubbenchError
from subbench.core.monitor import Progress
from subbench.execution.schedule import is_done
from subbench.execution.scoring import score_cell, score_predictions
from subbench.execution.task_data import TaskData
from subbench.registry.plugin_errors import component_errors, is_built_in, plugin_of
from subbench.store.censor import Censor
from subbench.store.records import Partition
from subbench.store.store import Store
from subbench.study.plan import Plan, PlannedCell

_SECONDS_BETWEEN_LOOKS = 0.5


class Observer(Protocol):
    def progressed(self, progress: Progress) -> None: ...

    def finished(self, outcome: Result | Failure) -> None: ...

    def found(self, key: str) -> None:
        """Another run has trained this cell."""

    def waiting(self, cells: int) -> None:
        """Other runs are training all that is left."""


def save_plan(plan: Plan, store: Store) -> None:
    """Store all but the cells."""
    store.create()
    store.add_test(plan.test.hash, plan.test.examples)
    if plan.groups:
        store.add_groups(plan.test.hash, str(plan.settings.group_by), plan.groups)
    partitions = {axis.partition.key: axis.partition for axis in plan.axes if isinstance(axis.partition, Partition)}
    for partition in partitions.values():
        store.add_partition(partition)
    censor = Censor.of([plan.record])
    for fingerprint, partition in plan.fits.items():
        store.add_fit(fingerprint, censor.partition(partition) if store.published else partition)
    store.add_study(censor.study(plan.record, partitions) if store.published else plan.record, plan.record.key)


def train_cells(
    plans: Sequence[Plan], jobs: Sequence[PlannedCell], executor: Executor, store: Store, observer: Observer
) -> None:
    """Store and score each cell as it finishes. One that fails is left out, and the rest go on.

    A cell that another run is training is waited for, and trained here only if that run gives it up.
    """
    from subbench.store.locks import cell_locks

    left = {job.task.key: job for job in jobs}

    def claimed() -> Iterator[Task]:
        for key, job in list(left.items()):
            if not is_done(job, store) and not claims.take(key):
                continue
            if is_done(job, store):  # Asked again, since the other run may have finished it just now.
                claims.drop(key)
                observer.found(left.pop(key).task.key)
            else:
                yield job.task

    def finish(outcome: Result | Failure) -> None:
        job = left.pop(outcome.key)
        outcome = _attributed(job, outcome) if isinstance(outcome, Failure) else _keep(job, outcome, plans, store)
        claims.drop(outcome.key)
        observer.finished(outcome)

    with cell_locks(store) as claims, component_errors("executor", executor):
        while left:
            free = claimed()
            if first := next(free, None):
                tasks: Any = chain([first], free) if getattr(executor, "lazy", False) else [first, *free]
                outcomes = executor.map(tasks, TaskData.of(list(left.values())), observer.progressed)
                try:
                    for outcome in outcomes:
                        if outcome.key in claims.held:
                            finish(outcome)
                finally:
                    getattr(outcomes, "close", lambda: None)()  # A generator stops its workers here.
                for key in [*claims.held, *(task.key for task in free)]:
                    finish(Failure(key, f"The executor '{executor.name}' gave no result."))
            elif left:
                observer.waiting(len(left))
                time.sleep(_SECONDS_BETWEEN_LOOKS)


def _attributed(job: PlannedCell, failure: Failure) -> Failure:
    plugin = plugin_of(job.task.model)
    return (
        replace(failure, message=f"In the plugin '{plugin}': {failure.message}")
        if plugin and failure.traceback
        else failure
    )


def _keep(job: PlannedCell, result: Result, plans: Sequence[Plan], store: Store) -> Result | Failure:
    task = job.task
    own_plans = [plan for plan in plans if task.key in plan.jobs]
    metrics = {key: (metric, plan.test) for plan in own_plans for key, metric in plan.metrics.items()}
    scored = {}
    for key, (metric, test) in metrics.items():
        try:
            scored[key] = score_predictions(metric, result.predictions, test.examples)
        except SubbenchError as error:
            # A metric's fault must not stop the training, and `score` meets it again if the predictions are kept.
            if store.published:
                return Failure(task.key, str(error))
    about = {"model": task.model_key, "sample": task.sample, "test": task.test, "seed": task.seed}
    details = {**result.details, **about}
    if store.published:
        details = Censor.of(plan.record for plan in own_plans).json(details)
    store.add_cell(task.key, details, result.predictions, job.test.examples, scored)
    if result.files:
        store.add_model(job.cell, result.files)
    return result


def score_stored_cells(plan: Plan, store: Store) -> None:
    """A plugin's metric may have changed, so it also scores the cells that earlier studies scored by that name."""
    if store.published:
        return
    metrics_of = {key: dict(plan.metrics) for key in plan.jobs}
    foreign = {record.name: record.key for record in plan.record.metrics if not is_built_in(plan.metrics[record.key])}
    for study in store.studies() if foreign else ():
        keys = [foreign[metric.name] for metric in study.metrics if metric.name in foreign]
        if keys and study.test == plan.record.test:
            for cell in study.cells:
                metrics_of.setdefault(cell.key, {}).update({key: plan.metrics[key] for key in keys})
    for cell_key in filter(store.has_cell, metrics_of):
        score_cell(store, cell_key, metrics_of[cell_key], plan.test.examples)
