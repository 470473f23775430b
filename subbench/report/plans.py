"""What a study is about to do."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from subbench.core.options import changed_options, flag, option_values
from subbench.core.specs import spec_of
from subbench.report.tables import Block, Table
from subbench.report.words import counted, duration
from subbench.study.plan import AxisPlan, Job, Plan
from subbench.study.settings import Settings


def plan_blocks(plan: Plan) -> Iterator[Block]:
    settings, splits = plan.settings, plan.splits
    models = ", ".join(model.name + " (already fine-tuned)" * model.fine_tuned for model in plan.record.models)
    rows = [
        [
            ["" if number else axis.name, part.name, part.rule, f"{part.train:,}", f"{part.test:,}"]
            for number, part in enumerate(axis.subdomains)
        ]
        for axis in plan.axes
        if axis.subdomains
    ]
    if rows:
        yield Table(
            f"Plan: {models} on {splits.name}",
            ["axis", "subdomain", "rule", "train", "test"],
            rows,
            2,
            3,
            wraps=2,
        )
    recipe = ", ".join(
        f"{name.replace('_', ' ')} {_short(value)}" for name, value in option_values(plan.recipe).items()
    )
    yield (
        f"Sizes {_sizes(sorted(set(settings.sizes)))}; {counted(settings.seeds, 'seed')}; "
        f"{'with' if settings.control else 'without'} the mixed control; {counted(len(plan.test), 'test example')}. "
        f"Recipe: {recipe}."
    )
    for axis in plan.axes:
        yield from _exceptions(axis, settings)


def _exceptions(axis: AxisPlan, settings: Settings) -> Iterator[str]:
    if axis.partition is None:
        yield f"{axis.name} is pending: it is slow to fit, which a real run does first."
    if max(axis.sizes) < max(settings.sizes):
        yield f"{axis.name}: sizes are cut to {max(axis.sizes):,}, which is all that its smallest subdomain has."
    if tiny := [subdomain.name for subdomain in axis.subdomains if subdomain.tiny]:
        yield f"{axis.name}: too few examples to train on, so counted only in 'all': {', '.join(tiny)}."


def cost(plans: Sequence[Plan], jobs: Sequence[Job], seconds: float | None) -> str:
    """`jobs` are those left to do, which should take one worker `seconds`."""
    cells = len({key for plan in plans for key in plan.jobs})
    said = f"{counted(cells, 'cell')}: {cells - len(jobs):,} in the store, {len(jobs):,} to train"
    if jobs:
        trained, tested = sum(job.sample.size for job in jobs), sum(len(job.test) for job in jobs)
        said += f", on {trained:,} examples in all, with {tested:,} predictions"
    if jobs and seconds:
        said += f". At the pace of the stored cells, that takes one worker about {duration(seconds)}"
    return said + "."


def command(settings: Settings, changes: Mapping[str, Any]) -> str:
    """The command line for a study like this one. A change to None restores a default."""
    words = ["subbench", "run"]
    for name, value in (changed_options(settings) | {"suite": None, **changes}).items():
        if name == "sizes" and value:
            value = ",".join(map(str, value))
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif value is not None:
            for item in value if isinstance(value, tuple) else [value]:
                is_component = hasattr(item, "name") and not hasattr(item, "__fspath__")
                words += [flag(name), spec_of(item) if is_component else _short(item)]
    return shlex.join(words)


def _short(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _sizes(sizes: Sequence[int]) -> str:
    if len(sizes) > 5:
        return f"{sizes[0]:,} to {sizes[-1]:,} ({len(sizes)} of them)"
    return ", ".join(map(str, sizes))
