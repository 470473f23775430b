"""Says what a study is about to do, and how much work that is."""

from collections.abc import Iterator, Sequence

from subbench.core.design import CONTROL
from subbench.core.grouping import group_items
from subbench.core.options import option_values
from subbench.core.specs import format_value
from subbench.core.wording import format_sizes, plural
from subbench.execution.time_left import TimeLeft
from subbench.reporting.blocks import Block, Table, label_group
from subbench.study.build_design import DesignedAxis
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan
from subbench.study.settings import VERBS, Settings


def describe_plan(plan: Plan) -> Iterator[Block]:
    """Yield a table of the study's subdomains, and sentences on its settings and on what departs from them."""
    yield _show_subdomains(plan)
    yield _describe_settings(plan)
    for axis in plan.axes:
        yield from _describe_exceptions(axis, plan.settings)
    for pending_axis in plan.pending_axes:
        yield f"{pending_axis.name} is pending: it is slow to fit, which a real run does first."


def _show_subdomains(plan: Plan) -> Block:
    """Return a table of the subdomains and their counts, or only its title if there are none."""
    trains = plan.settings.trains
    models = ", ".join(model.marked_name if trains else model.name for model in plan.record.models)
    title = f"Plan: {models} on {plan.splits.name}"
    axes = [axis for axis in plan.axes if axis.counts]
    if not axes:
        return title
    groups = []
    for axis in axes:
        lines = []
        for subdomain in axis.counts:
            counts = [subdomain.train, subdomain.test] if trains else [subdomain.test]
            lines.append([subdomain.name, subdomain.rule, *(f"{count:,}" for count in counts)])
        groups.append(label_group([axis.name], lines))
    splits = ["train", "test"] if trains else ["test"]
    return Table(
        title, ["axis", "subdomain", "rule", *splits], groups, key_columns=2, text_columns=3, wrapping_column=2
    )


def _describe_settings(plan: Plan) -> str:
    settings = plan.settings
    parts = []
    if settings.trains:
        sizes = [format_sizes(settings.fixed_sizes)] if settings.fixed_sizes else []
        if settings.all_examples:
            sizes.append("all that each row has")
        parts.append(f"Sizes {', and '.join(sizes)}")
        parts.append(plural(settings.seeds, "seed"))
        if settings.train_on:
            parts.append(f"trained on {' and on '.join(settings.train_on)}")
        else:
            parts.append(f"{'with' if settings.control else 'without'} the {CONTROL.name} control")
    parts.append(plural(len(plan.test), "test example"))
    description = f"{'; '.join(parts)}."
    if recipe := _list_recipe(plan):
        description += f" Recipe: {', '.join(recipe)}."
    return description


def _list_recipe(plan: Plan) -> list[str]:
    """List the recipe's options that reach one of the study's models, as in "batch size 16"."""
    options = []
    for name, value in option_values(plan.recipe).items():
        is_flag_of_verb = name in VERBS[plan.settings.verb]
        reaches_a_model = any(name in model.options for model in plan.record.models)
        if is_flag_of_verb and reaches_a_model and value is not False:
            options.append(name if value is True else f"{name.replace('_', ' ')} {format_value(value)}")
    return options


def _describe_exceptions(axis: DesignedAxis, settings: Settings) -> Iterator[str]:
    """Say where an axis's rules, sizes or subdomains are not what the table and the settings suggest."""
    if axis.partition.rules != axis.partition.test_rules:
        rules = "; ".join(f"{name} is {rule}" for name, rule in axis.partition.test_rules.items())
        yield f"{axis.name} is fitted again on the test split, where {rules}."
    largest_size = max(axis.design.sizes, default=0)
    if axis.design.trains and largest_size < max(settings.fixed_sizes, default=0):
        smallest = "row" if settings.train_on or axis.strata else "subdomain"
        yield f"{axis.name}: sizes are cut to {largest_size:,}, which is all that its smallest {smallest} has."
    yield from axis.notes


def describe_cost(plans: Sequence[Plan], missing: Sequence[PlannedCell], time_left: TimeLeft | None) -> Iterator[str]:
    """Yield a sentence on each dataset's cells, and one on how long the `missing` cells will take."""
    for dataset, of_dataset in group_items(plans, lambda plan: plan.splits.name).items():
        yield f"{dataset}: {_describe_cells(of_dataset, missing)}"
    if time_left:
        yield f"At the pace of this machine's stored cells, that takes one worker {time_left}."


def _describe_cells(plans: Sequence[Plan], all_missing: Sequence[PlannedCell]) -> str:
    """Say how many of the plans' cells are stored, missing and pending."""
    keys = {key for plan in plans for key in plan.cells}
    missing = [cell for cell in all_missing if cell.key in keys]
    pending = sum(plan.count_pending_cells() for plan in plans)
    action = "train" if plans[0].settings.trains else "predict"
    counts = [f"{len(keys) - len(missing):,} in the store", f"{len(missing):,} to {action}"]
    if pending:
        counts.append(f"{pending:,} pending")
    description = f"{plural(len(keys) + pending, 'cell')}: {', '.join(counts)}."
    if missing:
        caveat = ", without the pending cells" if pending else ""
        description += f" That is {_describe_work(missing)}{caveat}."
    return description


def _describe_work(cells: Sequence[PlannedCell]) -> str:
    predictions = f"{sum(len(cell.test) for cell in cells):,} predictions"
    if not any(cell.row.is_trained for cell in cells):
        return predictions
    return f"{sum(cell.sample.size for cell in cells):,} training examples and {predictions}"
