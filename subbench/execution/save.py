"""Writes a study to the store: first its plan, then each cell with its scores."""

from collections.abc import Mapping, Sequence

from subbench.core.contracts import Failure, Metric, Result
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.optional_members import MetricDefaults, with_defaults
from subbench.registry.plugin_errors import is_built_in
from subbench.store.censor import Censor
from subbench.store.store import Store
from subbench.study.cells import PlannedCell
from subbench.study.plan import Plan
from subbench.study.scoring import score_predictions


def save_plan(plan: Plan, store: Store) -> None:
    """Store all of a study but its cells."""
    store.create()
    store.add_test(plan.test.hash, plan.test.examples, plan.test.extras_hash)
    if plan.groups:
        store.add_groups(plan.test.hash, str(plan.settings.group_by), plan.groups)
    partitions = {partition.key: partition for axis in plan.axes for partition in axis.partitions}
    for partition in partitions.values():
        store.add_partition(partition)
    record, fits = plan.record, plan.fits
    if store.published:
        censor = Censor.for_studies([record])
        record = censor.clean_study(record, partitions)
        fits = {fingerprint: censor.clean_partition(partition) for fingerprint, partition in fits.items()}
    for fingerprint, partition in fits.items():
        store.add_fit(fingerprint, partition)
    store.add_study(record, plan.record.key)


def save_cell(cell: PlannedCell, result: Result, plans: Sequence[Plan], store: Store) -> Result | Failure:
    """Score a finished cell by the metrics of every plan that has it, and store it."""
    plans = [plan for plan in plans if cell.key in plan.cells]
    metrics = {key: (metric, plan.test) for plan in plans for key, metric in plan.metrics.items()}
    scores = {}
    for key, (metric, test) in metrics.items():
        try:
            scores[key] = score_predictions(metric, result.predictions, test.examples)
        except SubbenchError as error:
            # A metric's fault must not stop the training. It comes again when the stored predictions are scored.
            if store.published:  # But such a store keeps none.
                return Failure(cell.key, str(error))
    task = cell.task
    details = {**result.details, "model": task.model_key, "sample": task.sample, "test": task.test, "seed": task.seed}
    if store.published:
        details = Censor.for_studies(plan.record for plan in plans).clean_json(details)
    store.add_cell(cell.key, details, result.predictions, cell.test.examples, scores)
    if result.files:
        store.add_model(cell.record, result.files)
    return result


def score_stored_cells(plan: Plan, store: Store) -> None:
    """Add the scores that the plan's stored cells lack."""
    if store.published:
        return
    _score_cells(store, dict.fromkeys(plan.cells, plan.metrics), plan.test.examples)
    earlier = _metrics_for_earlier_cells(plan, store)
    of_other_studies = {key: metrics for key, metrics in earlier.items() if key not in plan.cells}
    if of_other_studies:
        from subbench.store.locks import no_removal

        with no_removal(store):
            _score_cells(store, of_other_studies, plan.test.examples)


def _score_cells(store: Store, metrics_by_cell: Mapping[str, Mapping[str, Metric]], test: Sequence[Example]) -> None:
    for key, metrics in metrics_by_cell.items():
        if store.has_cell(key):
            _score_cell(store, key, metrics, test)


def _metrics_for_earlier_cells(plan: Plan, store: Store) -> dict[str, dict[str, Metric]]:
    """A plugin's metric may have changed, so it also scores the cells that earlier studies scored by that name."""
    keys_by_name = {
        metric.name: metric.key for metric in plan.record.metrics if not is_built_in(plan.metrics[metric.key])
    }
    if not keys_by_name:
        return {}
    metrics_by_cell: dict[str, dict[str, Metric]] = {}
    for study in store.read_studies():
        keys = [keys_by_name[metric.name] for metric in study.metrics if metric.name in keys_by_name]
        if keys and study.test == plan.record.test:
            for cell in study.cells:
                metrics_by_cell.setdefault(cell.key, {}).update({key: plan.metrics[key] for key in keys})
    return metrics_by_cell


def _score_cell(store: Store, cell: str, metrics: Mapping[str, Metric], test: Sequence[Example]) -> None:
    """A metric that has no version scores the cell again in every run."""
    due = {
        key: metric
        for key, metric in metrics.items()
        if with_defaults(metric, MetricDefaults).version is None or not store.has_scores(cell, key)
    }
    if not due:
        return
    predictions = store.read_predictions(cell)
    for key, metric in due.items():
        store.add_scores(cell, key, score_predictions(metric, predictions, test))
