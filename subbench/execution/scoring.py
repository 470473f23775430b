"""Per-example scores, which derive from stored predictions."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite

from subbench.core.contracts import Metric
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.hashing import digest
from subbench.core.private_options import hide_private_values
from subbench.core.specs import spec_of
from subbench.registry.identity.component import component_identity
from subbench.registry.plugin_errors import component_errors, describe_component, describe_exception, is_built_in
from subbench.store.records import MetricRecord
from subbench.store.store import Store
from subbench.study.sampling import ExampleSet, with_extras


def check_and_record_metric(metric: Metric, test: ExampleSet) -> MetricRecord:
    """The metric's record, once it has scored an example: a broken one should fail before hours of training."""
    with component_errors("metric", metric):
        key = digest(metric.name, component_identity("metric", metric, getattr(metric, "version", None)))
        if not is_built_in(metric):
            key = with_extras(key, test.extras_hash)
        low, high = metric.range
        record = MetricRecord(spec_of(metric), key, (float(low), float(high)), metric.higher_is_better)
    score_predictions(metric, [test.examples[0].answer or Answer("")], test.examples[:1])
    return record


def score_predictions(metric: Metric, predictions: Sequence[Answer], examples: Sequence[Example]) -> list[float]:
    values = []
    for prediction, example in zip(predictions, examples, strict=True):
        try:
            low, high = metric.range
            worst = {True: low, False: high, None: inf}[metric.higher_is_better]
            value = worst if isinstance(prediction, Missing) and isfinite(worst) else metric.score(prediction, example)
            if isinstance(value, str) or not low <= float(value) <= high:
                raise SubbenchError(f"it gave {value!r}, which is no number from {low:g} to {high:g}.")
            if not isfinite(value):
                raise SubbenchError(f"it gave {value!r}, and a mean needs finite scores.")
        except Exception as error:
            reason = hide_private_values(describe_exception(error), metric)
            raise SubbenchError(
                f"{describe_component('metric', metric)} failed on example '{example.id}': {reason}"
            ) from error
        values.append(float(value))
    return values


def score_cell(store: Store, cell: str, metrics: Mapping[str, Metric], test: Sequence[Example]) -> None:
    """Add to a stored cell the scores that it lacks. `metrics` are by key."""
    due = {
        key: metric
        for key, metric in metrics.items()
        if getattr(metric, "version", None) is None or not store.has_scores(cell, key)
    }
    predictions = store.predictions(cell) if due else []
    for key, metric in due.items():
        store.add_scores(cell, key, score_predictions(metric, predictions, test))
