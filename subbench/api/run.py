"""`subbench run`."""

import os
from collections.abc import Sequence
from typing import Any

from subbench.core.contracts import Executor, Failure
from subbench.core.errors import SubbenchError
from subbench.core.options import configure, options_of
from subbench.core.registry import Registry
from subbench.report.plans import cost, plan_blocks
from subbench.report.progress import StudyProgress
from subbench.report.results import Results
from subbench.report.scores import COLUMNS, study_results
from subbench.report.terminal import Terminal
from subbench.report.words import counted
from subbench.study import execute
from subbench.study.pace import stored_pace
from subbench.study.plan import Plan, Planner
from subbench.study.settings import Settings
from subbench.study.store import Store
from subbench.study.suites import studies


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a study. `results` has the cells that had finished."""

    def __init__(self, results: Results) -> None:
        super().__init__("Stopped. Finished cells are kept: run the same command again to go on.")
        self.results = results


class StudyFailed(SubbenchError):
    """Some cells failed. `results` has the others, and `failures` the causes with their tracebacks."""

    def __init__(self, message: str, results: Results, failures: Sequence[Failure]) -> None:
        super().__init__(message)
        self.results, self.failures = results, failures


def run(**settings: Any) -> Results:
    """Train on each subdomain of an axis, and test on all of them.

    The arguments are the flags of `subbench run`, with `_` for `-`. Where a flag takes a spec, an object will
    do too, and where it can be repeated, a list. Cells that the store has are not trained again.
    """
    asked = studies(settings)
    common = asked[0]
    terminal, registry, store = Terminal(common.quiet), Registry(), Store(common.out)
    for problem in registry.problems:
        terminal.notice(problem)
    executor = _executor(registry, common)
    planner = Planner(registry, store)
    plans = [planner.plan(study) for study in asked]
    for notice in dict.fromkeys(notice for plan in plans for notice in plan.notices):
        terminal.notice(notice)
    return carry_out(plans, executor, store, terminal)


def carry_out(plans: Sequence[Plan], executor: Executor, store: Store, terminal: Terminal) -> Results:
    common = plans[0].settings
    jobs = execute.missing(plans, store)
    overview = [block for plan in plans for block in plan_blocks(plan)]
    overview.append(cost(plans, jobs, stored_pace(plans, store).left(jobs) if jobs else None))
    if not common.dry_run:
        terminal.show(overview)
    execute.check_models(jobs, common.dry_run)
    if common.dry_run:
        return Results(COLUMNS, [], overview, format=common.format)

    def results() -> Results:
        for plan in plans:
            execute.score(plan, store)
        return study_results([plan.record for plan in plans], store, common.format)

    for plan in plans:
        execute.record(plan, store)
    progress = StudyProgress(terminal, plans[0], jobs, getattr(executor, "workers", 1))
    if jobs:
        try:
            with progress.showing():
                execute.train(jobs, executor, store, progress)
        except KeyboardInterrupt:
            raise Interrupted(results()) from None
        terminal.say("")
    if failures := progress.failures:
        raise StudyFailed(
            f"{len(failures):,} of {counted(len(jobs), 'cell')} failed. The first: {failures[0].message} "
            "The same command tries them again.",
            results(),
            failures,
        )
    return results()


def _executor(registry: Registry, settings: Settings) -> Executor:
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise SubbenchError("subbench run starts its own processes. Run it without a launcher, with --workers N.")
    executor: Executor = registry.resolve("executor", settings.executor)
    if settings.workers is None:
        return executor
    if "workers" not in options_of(executor):
        raise SubbenchError(f"The executor '{executor.name}' takes no --workers. Leave that flag out.")
    return configure(executor, {"workers": settings.workers}, "subbench run")
