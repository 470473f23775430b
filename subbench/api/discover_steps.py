"""The steps of `discover`, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from subbench.analysis.estimates import ALPHA
from subbench.analysis.load import load_study
from subbench.api.context import Context, command_context
from subbench.api.run_steps import run_in_context
from subbench.core.contracts import Axis
from subbench.core.errors import SubbenchError
from subbench.core.specs import spec_of
from subbench.discovery.conditions import ConditionMaker, ConditionSet
from subbench.discovery.confirm import Outcomes, discover_slices
from subbench.discovery.follow_up import FollowUpPlanner
from subbench.execution.save import score_stored_cells
from subbench.reporting.results import Results
from subbench.reporting.views.notes import collect_notes
from subbench.reporting.views.slices import Subject, slice_results
from subbench.store.store import Store
from subbench.store.store_set import StoreSet
from subbench.study.partitions import Partitioner, resolve_axis
from subbench.study.plan import Plan


def run_discovery(arguments: Mapping[str, Any]) -> Results:
    with command_context("discover", arguments) as context:
        settings = context.settings
        factors = [factor for spec in settings.axis for factor in resolve_axis(context.registry, spec).factors]
        axes = list({spec_of(factor): factor for factor in factors}.values())
        # What is stored is a plain `eval` with no axis, so the two commands share their cells.
        as_eval = replace(context, studies=[replace(settings, verb="eval", axis=())])
        every_metric = "metric" in arguments
        return run_in_context(as_eval, partial(_search, context, axes, every_metric), check=_check_plan)


def _check_plan(plan: Plan, store: Store) -> None:
    if len(plan.record.models) > 2:
        raise SubbenchError(
            f"discover takes one system, or two to find where the second loses, and was given "
            f"{len(plan.record.models)}. Run it once for each."
        )
    if not any(metric.sign for metric in plan.record.metrics):
        raise SubbenchError(f"{plan.record.metrics[0].name} only describes predictions, so no slice is weak. Try f1.")
    if store.published:
        raise SubbenchError(f"{store.folder} is a published copy, which holds no predictions. Give another --out.")


def _search(context: Context, axes: Sequence[Axis], every_metric: bool, plans: Sequence[Plan], store: Store) -> Results:
    """Search by the first metric, unless the user has named the metrics."""
    settings = context.settings
    plan = plans[0]
    score_stored_cells(plan, store)
    study = load_study(plan.record, StoreSet([store.folder]))
    cell_keys = [cell.key for cell in plan.record.cells]
    documents = study.documents[plan.record.axes[0].name]
    conditions = _make_conditions(context, axes, plan, store, with_titles=documents.unit != "title")

    metrics = [metric for metric in plan.record.metrics if metric.sign]
    if not every_metric:
        metrics = metrics[:1]
    discoveries = []
    for metric in metrics:
        outcomes = Outcomes(metric, [study.cells[key].scores[metric.key] for key in cell_keys])
        alpha = ALPHA / len(metrics)
        discoveries.append(discover_slices(outcomes, conditions.conditions, documents.numbers, settings.seed, alpha))

    subject = Subject(
        dataset=plan.record.dataset,
        systems=[cell.model for cell in plan.record.cells],
        examples=plan.test.examples,
        predictions=[store.read_predictions(key) for key in cell_keys],
        documents=documents,
        conditions=conditions,
        plan_follow_up=FollowUpPlanner(settings, context.registry, context.loader).plan,
    )
    return slice_results(discoveries, subject, collect_notes(study), settings.format)


def _make_conditions(
    context: Context, axes: Sequence[Axis], plan: Plan, store: Store, with_titles: bool
) -> ConditionSet:
    """Fit the axes, and keep in the store what the slow ones gave."""
    partitioner = Partitioner(store, test_only=True)
    maker = ConditionMaker(plan.splits, partitioner)
    conditions = maker.make_for_axes(axes) if axes else maker.make_for_all(context.registry, with_titles)
    for fingerprint, partition in partitioner.fits.items():
        store.add_fit(fingerprint, partition)
    for notice in conditions.notices:
        context.terminal.notice(notice)
    return conditions
