"""What a study is about to do."""

from collections.abc import Iterator, Sequence

from subbench.core.options import option_values
from subbench.core.specs import format_value
from subbench.core.wording import format_sizes, plural
from subbench.execution.time_left import TimeLeft
from subbench.reporting.blocks import Block, Table
from subbench.study.build_design import DesignedAxis
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan
from subbench.study.settings import VERBS, Settings


def plan_blocks(plan: Plan) -> Iterator[Block]:
    settings, trains = plan.settings, plan.settings.trains
    models = ", ".join(model.marked_name if trains else model.name for model in plan.record.models)
    title = f"Plan: {models} on {plan.splits.name}"
    splits = ["train", "test"] if trains else ["test"]
    rows = [
        [
            ["" if number else axis.name, part.name, part.rule, *(f"{getattr(part, split):,}" for split in splits)]
            for number, part in enumerate(axis.counts)
        ]
        for axis in plan.axes
        if axis.counts
    ]
    yield Table(title, ["axis", "subdomain", "rule", *splits], rows, keys=2, text=3, wraps=2) if rows else title
    control = "with" if settings.control else "without"
    sizes = format_sizes(sorted(set(settings.sizes)))
    training = f"Sizes {sizes}; {plural(settings.seeds, 'seed')}; {control} the mixed control; "
    yield f"{training if trains else ''}{plural(len(plan.test), 'test example')}.{_recipe(plan)}"
    for axis in plan.axes:
        yield from _exceptions(axis, settings)
    for pending in plan.pending_axes:
        yield f"{pending.name} is pending: it is slow to fit, which a real run does first."


def _recipe(plan: Plan) -> str:
    """A sentence, with a leading space, on the options that reach one of the study's models; empty if none does."""
    values = {name: value for name, value in option_values(plan.recipe).items() if name in VERBS[plan.settings.verb]}
    said = [
        name if value is True else f"{name.replace('_', ' ')} {format_value(value)}"
        for name, value in values.items()
        if value is not False and any(name in model.options for model in plan.record.models)
    ]
    return f" Recipe: {', '.join(said)}." if said else ""


def _exceptions(axis: DesignedAxis, settings: Settings) -> Iterator[str]:
    if axis.partition.rules != axis.partition.test_rules:
        rules = "; ".join(f"{name} is {rule}" for name, rule in axis.partition.test_rules.items())
        yield f"{axis.name} is fitted again on the test split, where {rules}."
    if axis.design.trains and max(axis.design.sizes) < max(settings.sizes):
        yield f"{axis.name}: sizes are cut to {max(axis.design.sizes):,}, which is all that its smallest subdomain has."
    yield from axis.notes


def describe_cost(plans: Sequence[Plan], jobs: Sequence[PlannedCell], forecast: TimeLeft | None) -> Iterator[str]:
    """A sentence for each dataset. `jobs` are those left to do, and `forecast` is for them."""
    for dataset in dict.fromkeys(plan.splits.name for plan in plans):
        own = [plan for plan in plans if plan.splits.name == dataset]
        cells, pending = {key for plan in own for key in plan.cells}, sum(plan.count_pending_cells() for plan in own)
        left = [job for job in jobs if job.task.key in cells]
        todo = "train" if own[0].settings.trains else "predict"
        counts = [f"{len(cells) - len(left):,} in the store", f"{len(left):,} to {todo}"]
        if pending:
            counts.append(f"{pending:,} pending")
        said = f"{dataset}: {plural(len(cells) + pending, 'cell')}: {', '.join(counts)}."
        if left:
            said += f" That is {_work(left)}{', without the pending cells' if pending else ''}."
        yield said
    if forecast:
        yield f"At the pace of the stored cells, that takes one worker {forecast}."


def _work(jobs: Sequence[PlannedCell]) -> str:
    trained, tested = sum(job.sample.size for job in jobs), sum(len(job.test) for job in jobs)
    return f"{trained:,} training examples and {tested:,} predictions" if trained else f"{tested:,} predictions"
