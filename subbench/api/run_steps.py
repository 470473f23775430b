"""The steps of `run` and `eval`, in order."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from subbench.api.context import Context, command_context
from subbench.api.stopped_early import Interrupted, StudyFailed
from subbench.core.contracts import Executor, Failure
from subbench.core.errors import SubbenchError
from subbench.core.optional_members import ExecutorDefaults, defines, with_defaults
from subbench.core.options import configure, options_of
from subbench.core.wording import plural
from subbench.execution.damage import find_damage, set_aside
from subbench.execution.preflight import check_models, check_published_store
from subbench.execution.run_cells import run_cells
from subbench.execution.save import save_plan, score_stored_cells
from subbench.execution.schedule import find_missing_cells, order_for_several_workers
from subbench.execution.time_left import estimate_from_stored_cells
from subbench.reporting.results import Results
from subbench.reporting.views.plan import describe_cost, describe_plan
from subbench.reporting.views.progress import StudyProgress
from subbench.store.locks import cell_locks, no_removal
from subbench.store.store import Store
from subbench.store.store_set import StoreSet
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan, Planner, check_names


def run_studies(verb: str, arguments: Mapping[str, Any]) -> Results:
    with command_context(verb, arguments) as context:
        return run_in_context(context, _collect_results)


def run_in_context(
    context: Context,
    sum_up: Callable[[Sequence[Plan], Store], Results],
    check: Callable[[Plan, Store], None] | None = None,
) -> Results:
    """Run the context's studies. `check` may refuse a plan, and `sum_up` gives the results once all cells are done."""
    with _start_executor(context) as executor:
        if executor is None:
            return Results((), [], [])
        from subbench.reporting.views.scores import COLUMNS

        settings = context.settings
        store = Store(settings.out)
        plans, notes = _plan(context, store)
        if check:
            for plan in plans:
                check(plan, store)
        with no_removal(store) if store.exists and not settings.dry_run else nullcontext():
            cells = _find_work(plans, store, context)
            time_left = estimate_from_stored_cells(plans, cells, store)

        overview = [block for plan in plans for block in describe_plan(plan)]
        overview += notes
        overview += describe_cost(plans, cells, time_left)
        if not plans[0].settings.model:  # Files of predictions are scored in a moment, and need no plan or progress.
            context.terminal.quiet = True
        if not settings.dry_run:
            context.terminal.show(overview)
        check_models(cells, settings.dry_run)
        if settings.dry_run:
            return Results(COLUMNS, [], overview, format=settings.format)

        with _saved_as_running(plans, store):
            # A removal may have taken some cells before the plans were saved. From now on, none can.
            cells = find_missing_cells(plans, store, {cell.key for cell in cells})
            failures = _train(plans, cells, executor, store, context)
            if failures:
                raise StudyFailed(
                    f"{len(failures):,} of {plural(len(cells), 'cell')} failed. The first: {failures[0].message} "
                    "The same command tries them again.",
                    _collect_results(plans, store),
                    failures,
                )
            return sum_up(plans, store)


@contextmanager
def _saved_as_running(plans: Sequence[Plan], store: Store) -> Iterator[None]:
    """Save the plans. Inside the block, `store remove` takes neither them nor anything that they use."""
    store.create()
    with cell_locks(store) as locks:
        with locks.keeping():
            for plan in plans:
                locks.mark_running(plan.record.key)
                save_plan(plan, store)
        yield


def _plan(context: Context, store: Store) -> tuple[list[Plan], list[str]]:
    """Plan each study. The notes name those that a dry run leaves out, because their data can't be had."""
    studies, notes = context.load_suite_data(lenient=context.settings.dry_run)
    planner = Planner(context.registry, store, context.loader)
    plans = [planner.plan(study) for study in studies]
    check_names(plans)
    context.show_data_check([plan.splits for plan in plans], (notice for plan in plans for notice in plan.notices))
    if store.published:
        for plan in plans:
            check_published_store(plan, store)
    return plans, notes


def _find_work(plans: Sequence[Plan], store: Store, context: Context) -> list[PlannedCell]:
    """Return the cells that the store lacks, or that are damaged there."""
    damages = find_damage(plans, store)
    for damage in damages:
        context.terminal.notice(damage.notice)
    cells = find_missing_cells(plans, store, {damage.cell for damage in damages})
    if not context.settings.dry_run:
        set_aside(damages, store)
    return cells


def _train(
    plans: Sequence[Plan], cells: Sequence[PlannedCell], executor: Executor, store: Store, context: Context
) -> list[Failure]:
    if not cells:
        return []
    if _count_workers(executor) != 1:
        cells = order_for_several_workers(cells)
    progress = StudyProgress(context.terminal, plans[0], cells, _count_workers(executor))
    try:
        with progress.showing():
            run_cells(plans, cells, executor, store, progress)
    except KeyboardInterrupt:
        raise Interrupted(_collect_results(plans, store)) from None
    context.terminal.say("")
    return progress.failures


def _collect_results(plans: Sequence[Plan], store: Store) -> Results:
    from subbench.analysis.load import load_study
    from subbench.reporting.views.scores import build_study_results

    for plan in plans:
        score_stored_cells(plan, store)
    stores = StoreSet([store.folder])
    studies = [load_study(plan.record, stores) for plan in plans]
    notes = []
    if any(plan.settings.keep_models for plan in plans):
        notes.append(f"The trained models are in {store.folder / 'models'}.")
    return build_study_results(studies, plans[0].settings.format, notes)


def _count_workers(executor: Executor) -> int | None:
    """Return how many cells the executor trains at once, or None if that varies."""
    members = with_defaults(executor, ExecutorDefaults)
    return members.at_once if defines(executor, "at_once") else members.workers


@contextmanager
def _start_executor(context: Context) -> Iterator[Executor | None]:
    """Give None in a launcher's other processes, once they have helped the first with all its cells."""
    settings = context.settings
    executor: Executor = context.registry.resolve("executor", settings.executor)
    is_under_a_launcher = "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1"
    if is_under_a_launcher:
        if settings.workers or settings.executor != "local":
            raise SubbenchError("Under a launcher, all processes share each cell. Leave out --workers and --executor.")
        from subbench.training.distributed_executor import join_launcher

        with join_launcher() as launcher:
            if not launcher.is_main:
                launcher.follow()
            yield launcher if launcher.is_main else None
    elif settings.workers is None:
        yield executor
    elif "workers" in options_of(executor):
        yield configure(executor, {"workers": settings.workers}, "subbench run")
    else:
        raise SubbenchError(f"The executor '{executor.name}' takes no --workers. Leave that flag out.")
