"""The cells that a store lacks: their order, and what would keep them from being trained."""

from collections.abc import Collection, Sequence

from subbench.core.errors import SubbenchError
from subbench.core.grouping import group_items
from subbench.core.private_options import hide_private_values
from subbench.execution.task_data import TaskData
from subbench.registry.plugin_errors import describe_exception, plugin_suffix
from subbench.store.store import Store
from subbench.study.plan import Plan, PlannedCell


def missing_cells(plans: Sequence[Plan], store: Store, damaged: Collection[str | None] = ()) -> list[PlannedCell]:
    """The jobs left to do. The first seed and the small sizes lead, so that a study cut short is of use."""
    jobs: dict[str, PlannedCell] = {}
    for key, job in (item for plan in plans for item in plan.jobs.items()):
        if key in damaged or not is_done(job, store):
            jobs[key] = job if job.task.keep else jobs.get(key, job)
    return sorted(jobs.values(), key=lambda job: (job.cell.seed, job.cell.size))


def order_for_several_workers(jobs: Sequence[PlannedCell]) -> list[PlannedCell]:
    """Ends on short cells, so that no worker is left alone with a long one.

    The first seed keeps its order. If it is the only one, its first third does.
    """
    first = sum(job.cell.seed == jobs[0].cell.seed for job in jobs)
    kept = first if first < len(jobs) else first // 3
    return [*jobs[:kept], *sorted(jobs[kept:], key=lambda job: (job.cell.seed, -job.task.work))]


def is_done(job: PlannedCell, store: Store) -> bool:
    return store.has_cell(job.task.key) and (not job.task.keep or store.has_model(job.task.key))


def check_models(jobs: Sequence[PlannedCell], dry_run: bool) -> None:
    """Let each model refuse now what would fail later."""
    for own in group_items(jobs, lambda job: job.task.model_key).values():
        name, model = own[0].cell.model, own[0].task.model
        if check := getattr(model, "check", None):
            try:
                check(TaskData.of(own).distinct(), dry_run)
            except Exception as error:
                reason = hide_private_values(describe_exception(error), model)
                raise SubbenchError(f"Can't use the model '{name}'{plugin_suffix(model)}. {reason}") from error


def check_published(plan: Plan, store: Store) -> None:
    """Refuse what a store without text can't do."""
    if plan.settings.keep_models:
        raise SubbenchError(f"{store.folder} is a published copy, which holds no models. Give another --out.")
    for metric in plan.record.metrics:
        if lacking := sum(store.has_cell(key) and not store.has_scores(key, metric.key) for key in plan.jobs):
            raise SubbenchError(
                f"{store.folder} is a published copy, which holds no predictions, so {lacking:,} of its cells can't be "
                f"scored by the new metric '{metric.name}'. Run this on the full store, or give another --out."
            )
