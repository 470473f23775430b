"""The steps of `run` and `eval`, in order."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from subbench.api.context import command_context, load_suite_data, show_data_check
from subbench.api.run import Interrupted, StudyFailed
from subbench.core.contracts import Executor
from subbench.core.errors import SubbenchError
from subbench.core.options import configure, options_of
from subbench.core.wording import plural
from subbench.execution import repairs, schedule
from subbench.execution import train as execute
from subbench.execution.time_left import stored_throughput
from subbench.registry.registry import Registry
from subbench.reporting.results import Results
from subbench.reporting.stderr import Terminal
from subbench.reporting.views.plan import describe_cost, plan_blocks
from subbench.reporting.views.progress import StudyProgress
from subbench.store.store import Store
from subbench.store.store_set import StoreSet
from subbench.study.plan import Plan, Planner, check_names
from subbench.study.settings import Settings
from subbench.study.splits import SplitLoader


def run_studies(verb: str, settings: Mapping[str, Any]) -> Results:
    with command_context(verb, settings) as (asked, registry, terminal), _executor(registry, asked[0]) as executor:
        if executor is None:
            return Results((), [], [])
        store, loader = Store(asked[0].out), SplitLoader(registry)
        asked, left_out = load_suite_data(asked, loader, lenient=asked[0].dry_run)
        plans = list(map(Planner(registry, store, loader).plan, asked))
        check_names(plans)
        show_data_check((plan.splits for plan in plans), terminal, (one for plan in plans for one in plan.notices))
        return _carry_out(plans, left_out, executor, store, terminal)


def _carry_out(
    plans: Sequence[Plan], left_out: Sequence[str], executor: Executor, store: Store, terminal: Terminal
) -> Results:
    from subbench.reporting.views.scores import COLUMNS, study_results

    common = plans[0].settings
    for plan in plans if store.published else ():
        schedule.check_published(plan, store)
    damage = repairs.find_damage(plans, store)
    for one in damage:
        terminal.notice(one.notice)
    jobs = schedule.missing_cells(plans, store, {one.cell for one in damage})
    if not common.dry_run:
        repairs.set_aside(damage, store)
    at_once = getattr(executor, "at_once", getattr(executor, "workers", 1))
    if at_once != 1:
        jobs = schedule.order_for_several_workers(jobs)
    overview = [block for plan in plans for block in plan_blocks(plan)]
    overview += [
        *left_out,
        *describe_cost(plans, jobs, stored_throughput(plans, jobs, store).left(jobs) if jobs else None),
    ]
    # Files of predictions are scored in a moment, and need neither a plan nor progress.
    terminal.quiet |= not common.model
    if not common.dry_run:
        terminal.show(overview)
    schedule.check_models(jobs, common.dry_run)
    if common.dry_run:
        return Results(COLUMNS, [], overview, format=common.format)

    def results() -> Results:
        for plan in plans:
            execute.score_stored_cells(plan, store)
        keeps = any(plan.settings.keep_models for plan in plans)
        kept = [f"The trained models are in {store.folder / 'models'}."] if keeps else []
        return study_results([plan.record for plan in plans], StoreSet([store.folder]), common.format, kept)

    for plan in plans:
        execute.save_plan(plan, store)
    progress = StudyProgress(terminal, plans[0], jobs, at_once)
    if jobs:
        try:
            with progress.showing():
                execute.train_cells(plans, jobs, executor, store, progress)
        except KeyboardInterrupt:
            raise Interrupted(results()) from None
        terminal.say("")
    if failures := progress.failures:
        raise StudyFailed(
            f"{len(failures):,} of {plural(len(jobs), 'cell')} failed. The first: {failures[0].message} "
            "The same command tries them again.",
            results(),
            failures,
        )
    return results()


@contextmanager
def _executor(registry: Registry, settings: Settings) -> Iterator[Executor | None]:
    """None in a launcher's other processes, once they have helped the first with all its cells."""
    executor: Executor = registry.resolve("executor", settings.executor)
    if "LOCAL_RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        if settings.workers or settings.executor != "local":
            raise SubbenchError("Under a launcher, all processes share each cell. Leave out --workers and --executor.")
        from subbench.training.launcher import join_launcher

        with join_launcher() as team:
            if not team.leads:
                team.follow()
            yield team if team.leads else None
    elif settings.workers is None:
        yield executor
    elif "workers" in options_of(executor):
        yield configure(executor, {"workers": settings.workers}, "subbench run")
    else:
        raise SubbenchError(f"The executor '{executor.name}' takes no --workers. Leave that flag out.")
