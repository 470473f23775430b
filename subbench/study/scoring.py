"""Per-example scores, which derive from stored predictions."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite

from subbench.core.blame import blame_component, is_built_in, located, named
from subbench.core.contracts import Metric
from subbench.core.errors import SubbenchError
from subbench.core.example import Answer, Example, Missing
from subbench.core.fingerprint import digest, identity
from subbench.core.private_options import hide_private_values
from subbench.core.specs import spec_of
from subbench.study.records import MetricRecord
from subbench.study.sampling import Pool, with_extras
from subbench.study.store import Store


def tried(metric: Metric, test: Pool) -> MetricRecord:
    """The metric's record, once it has scored an example: a broken one should fail before hours of training."""
    with blame_component("metric", metric):
        key = digest(metric.name, identity("metric", metric, getattr(metric, "version", None)))
        if not is_built_in(metric):
            key = with_extras(key, test.extras_hash)
        low, high = metric.range
        record = MetricRecord(spec_of(metric), key, (float(low), float(high)), metric.higher_is_better)
    scores(metric, [test.examples[0].answer or Answer("")], test.examples[:1])
    return record


def scores(metric: Metric, predictions: Sequence[Answer], examples: Sequence[Example]) -> list[float]:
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
            reason = hide_private_values(located(error), metric)
            raise SubbenchError(f"{named('metric', metric)} failed on example '{example.id}': {reason}") from error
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
        store.add_scores(cell, key, scores(metric, predictions, test))
