"""Refuses, before any training, what would fail later."""

from collections.abc import Sequence

from subbench.core.errors import SubbenchError
from subbench.core.grouping import group_items
from subbench.core.optional_members import ModelDefaults, defines, with_defaults
from subbench.core.private_options import hide_private_values
from subbench.execution.task_data import TaskData
from subbench.registry.plugin_errors import describe_exception, plugin_suffix
from subbench.store.store import Store
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan


def check_models(cells: Sequence[PlannedCell], dry_run: bool) -> None:
    """Show each model the examples of its cells, so that it can refuse them."""
    for cells_of_model in group_items(cells, lambda cell: cell.task.model_key).values():
        name = cells_of_model[0].record.model
        model = cells_of_model[0].task.model
        if not defines(model, "check"):
            continue
        examples = TaskData.for_cells(cells_of_model).distinct_examples()
        try:
            with_defaults(model, ModelDefaults).check(examples, dry_run)
        except Exception as error:
            reason = hide_private_values(describe_exception(error), model)
            raise SubbenchError(f"Can't use the model '{name}'{plugin_suffix(model)}. {reason}") from error


def check_published_store(plan: Plan, store: Store) -> None:
    """Refuse what a store without text can't do."""
    if plan.settings.keep_models:
        raise SubbenchError(f"{store.folder} is a published copy, which holds no models. Give another --out.")
    for metric in plan.record.metrics:
        unscored = sum(store.has_cell(key) and not store.has_scores(key, metric.key) for key in plan.cells)
        if unscored:
            raise SubbenchError(
                f"{store.folder} is a published copy, which holds no predictions, so {unscored:,} of its cells can't "
                f"be scored by the new metric '{metric.name}'. Run this on the full store, or give another --out."
            )
